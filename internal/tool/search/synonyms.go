package search

import (
	"strings"
	"sync"
)

// thesaurus has a line for each group of words that may stand for one another
// in the name of a tool. The Chinese ones let a query cross between the two
// languages that servers are most often described in.
const thesaurus = `
create add new make generate 创建 新建 生成 添加
delete remove erase 删除
update edit modify change 更新 修改 编辑
get fetch retrieve read 获取 读取
search find query lookup 搜索 查询 查找
list enumerate 列表 列出
save write store 保存 写入
run execute 运行 执行
start launch 启动
stop kill terminate 停止
send post 发送
move rename 移动
copy duplicate clone 复制
convert transform 转换
calculate compute 计算
check verify validate 检查 验证
show display view 显示 查看
open 打开
close 关闭
download 下载
upload 上传
translate 翻译
analyze analyse analysis 分析
summarize summarise summary 摘要 总结
file 文件
folder directory dir 目录
document 文档
image picture photo 图片 图像
video 视频
audio sound 音频
message 消息
comment 评论
user account 用户
email mail 邮件
url link 链接
website site webpage 网页 网站
browser 浏览
code 代码
repository repo 仓库
branch 分支
issue ticket bug
error exception 错误
log 日志
database db
documentation docs
configuration config settings 配置 设置
authentication auth login 登录
terminal shell 终端
application app 应用
information info 信息
statistics stats 统计
chart graph plot diagram 图表
table 表格
spreadsheet excel xlsx
powerpoint pptx presentation slides
markdown md
javascript js
typescript ts
python py
kubernetes k8s
postgresql postgres
meeting event 会议
calendar schedule 日历 日程
todo task 任务
time 时间
date 日期
latest recent 最新
weather forecast 天气
map 地图
address location 地址 位置
`

// synonymGroups is keyed by the prefix of each word, so nothing is stemmed up front.
var synonymGroups = sync.OnceValue(func() map[prefix][][]string {
	groups := make(map[prefix][][]string, 256)
	for line := range strings.Lines(thesaurus) {
		group := strings.Fields(line)
		for _, word := range group {
			groups[prefixOf(word)] = append(groups[prefixOf(word)], group)
		}
	}
	return groups
})

// synonyms returns the group of words that a term is in, or nil.
func synonyms(t term) []string {
	for _, group := range synonymGroups()[prefixOf(t.root)] {
		for _, word := range group {
			if t.isForm(word) {
				return group
			}
		}
	}
	return nil
}

// spelledOut returns the words behind initials that people type and tools do not use.
func spelledOut(word string) []string {
	switch strings.TrimSuffix(word, "s") {
	case "pr":
		return []string{"pull", "request"}
	case "mr":
		return []string{"merge", "request"}
	case "dm":
		return []string{"direct", "message"}
	case "vm":
		return []string{"virtual", "machine"}
	}
	return nil
}
