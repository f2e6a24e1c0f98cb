package pith_test

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pith/pith/internal/testkit"
)

// exported returns a line for each exported name of a file.
func exported(t *testing.T, name string) (lines []string) {
	files := token.NewFileSet()
	file := must(parser.ParseFile(files, name, nil, 0))
	imports := slices.Clone(file.Imports)
	ast.FileExports(file)
	add := func(prefix string, node ast.Node) {
		var text strings.Builder
		if err := format.Node(&text, files, node); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, prefix+text.String())
		for _, imported := range imports {
			if from := strings.Trim(imported.Path.Value, `"`); strings.Contains(from, ".") && strings.Contains(text.String(), path.Base(from)+".") {
				t.Errorf("%s%s shows %s, which is not in the standard library", prefix, &text, from)
			}
		}
	}
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if d.Body = nil; d.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(d.Recv.List[0].Type), "*")) {
				add("", d)
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				named, _ := spec.(*ast.TypeSpec)
				if named == nil || !is[*ast.StructType](named.Type) {
					add(d.Tok.String()+" ", spec)
					continue
				}
				prefix := "type " + named.Name.Name + " struct"
				lines = append(lines, prefix)
				for _, field := range named.Type.(*ast.StructType).Fields.List {
					add(prefix+", "+strings.Trim(fmt.Sprint(field.Names), "[]")+" ", field.Type)
					if field.Tag != nil {
						lines[len(lines)-1] += " " + field.Tag.Value
					}
				}
			}
		}
	}
	return lines
}

func is[T ast.Node](node ast.Node) bool { _, ok := node.(T); return ok }

func TestAPIIsAsRecorded(t *testing.T) {
	var lines []string
	for _, name := range must(filepath.Glob("*.go")) {
		if !strings.HasSuffix(name, "_test.go") {
			lines = append(lines, exported(t, name)...)
		}
	}
	slices.Sort(lines)
	const record = "testdata/api.txt"
	listing := strings.Join(lines, "\n") + "\n"
	if *testkit.Update {
		write(t, record, listing)
	}
	if diff := udiff.Unified(record, "now", string(must(os.ReadFile(record))), listing); diff != "" {
		t.Errorf("the API has changed. Lines may be added, by go test . -run API -update, but none may go:\n%s", diff)
	}
}

func write(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// The other module requires what pith does, so the module cache has all of it.
func TestAnotherModuleRunsTheManualsProgram(t *testing.T) {
	testkit.SkipHeavy(t)
	const module = "github.com/pith/pith"
	dir := t.TempDir()
	_, program, _ := strings.Cut(string(must(os.ReadFile("docs/library.md"))), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	write(t, filepath.Join(dir, "main.go"), program)
	write(t, filepath.Join(dir, "go.sum"), string(must(os.ReadFile("go.sum"))))
	write(t, filepath.Join(dir, "go.mod"), strings.Replace(string(must(os.ReadFile("go.mod"))), module, "example.com/agent", 1)+
		"\nrequire "+module+" v0.0.0\nreplace "+module+" => "+testkit.Quote(must(os.Getwd()))+"\n")
	build := exec.Command("go", "build", "-mod=mod", "-buildvcs=false", "-ldflags=-w", "-o", "agent.exe")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	write(t, filepath.Join(dir, "servers.json"), `{"mcpServers": {"mock": {"command": "mockserver"}}}`)
	run := exec.Command(filepath.Join(dir, "agent.exe"))
	run.Dir, run.Env = dir, testkit.Env(t, dir)
	output, err := run.CombinedOutput()
	if err != nil {
		t.Error(err)
	}
	testkit.Contains(t, string(output), "mock, text", "pith_search", "QUIET PLEASE")
}
