package demo

import (
	"strings"

	"github.com/pith/pith/internal/base/rawjson"
)

// tool is a sample tool. Its parameters are names from the table below, with a
// star on those that are required.
type tool struct{ name, description, parameters string }

const paging = " per_page cursor"

var catalogs = [...]struct {
	server string
	tools  []tool
}{
	{"ci", []tool{
		{"list_pipelines", "List a project's pipelines, newest first, with the commit and trigger of each.", "project* branch status since" + paging},
		{"list_jobs", "List the jobs of a pipeline, with the status and duration of each.", "project* pipeline*"},
		{"get_log", "Get the console output of one job. A running job gives what it has printed so far.", "project* id*"},
		{"list_artifacts", "List the files that a job uploaded, with their sizes and expiry dates.", "project* id*" + paging},
		{"get_coverage", "Get line and branch coverage for each package, and its change since the target branch.", "project* pipeline*"},
		{"start_pipeline", "Start a pipeline on a branch. Returns at once, with its id.", "project* branch* labels"},
		{"retry_job", "Run a finished job again on the same commit. Jobs that depend on it run again too.", "project* id* reason"},
		{"cancel_pipeline", "Cancel all that is queued or running in a pipeline. Finished work is kept.", "project* pipeline* reason"},
	}},
	{"tracker", []tool{
		{"list_issues", "List a project's issues. Filters combine, and closed issues are left out unless asked for.", "project* state labels assignee since order" + paging},
		{"search_issues", "Search the titles, bodies and comments of issues in all projects that you can see.", "query* project state order" + paging},
		{"get_issue", "Get one issue with its labels, assignee, linked changes and history.", "project* id*"},
		{"create_issue", "Open an issue. Search first, so as not to file a duplicate.", "project* title* body labels assignee"},
		{"update_issue", "Change an issue. Fields that you leave out keep their values.", "project* id* title body state labels assignee"},
		{"list_comments", "List the comments on an issue, oldest first.", "project* id* since" + paging},
		{"add_comment", "Comment on an issue. Everyone who follows it is notified.", "project* id* body*"},
		{"list_reviews", "List the changes that wait for a review, with their approvals and checks.", "project* assignee branch state order" + paging},
		{"merge_change", "Merge an approved change into its target branch. Fails if a required check has not passed.", "project* id* title body"},
	}},
	{"chat", []tool{
		{"list_channels", "List the public channels and the private ones that you belong to.", "query order" + paging},
		{"list_messages", "Read a channel's messages, newest first. Replies in threads are only counted.", "channel* since until" + paging},
		{"get_thread", "Read one message and all its replies.", "channel* id*" + paging},
		{"search_messages", "Search messages and shared files across the workspace.", "query* channel since until order" + paging},
		{"post_message", "Post to a channel, or reply in a thread if you give its id.", "channel* body* id"},
		{"edit_message", "Replace the text of a message that you posted.", "channel* id* body*"},
		{"get_person", "Get someone's name, team, time zone and whether they are away.", "query*"},
	}},
	{"database", []tool{
		{"list_tables", "List tables and views with their estimated row counts and sizes on disk.", "environment* query" + paging},
		{"get_table", "Describe a table: its columns, types, keys, indexes and constraints.", "environment* table*"},
		{"get_rows", "Run a SELECT in a read-only transaction and return its rows.", "environment* sql* timeout" + paging},
		{"get_plan", "Show how the database would run a statement, with estimated costs. Nothing is run.", "environment* sql*"},
		{"list_slow_queries", "List the statements that took most time in total, with their counts and means.", "environment* since until" + paging},
		{"execute", "Run a statement that changes data or the schema. It is rolled back if it times out.", "environment* sql* timeout reason"},
		{"create_backup", "Take a consistent snapshot of the database or of one table.", "environment* table labels"},
	}},
	{"cloud", []tool{
		{"list_services", "List the services of an environment with their versions, replicas and health.", "environment* labels" + paging},
		{"search_logs", "Search what a service has logged. Matches come with the lines around them.", "environment* service* query since until order" + paging},
		{"get_metrics", "Get a service's request rate, error rate, latency and memory as time series.", "environment* service* since until"},
		{"list_alerts", "List alerts with their severity, the rule that fired and who is on call.", "environment* service state since" + paging},
		{"list_releases", "List what was deployed, when and by whom.", "environment* service since until" + paging},
		{"deploy", "Roll out what a pipeline built. Stops by itself if health checks fail.", "environment* service* pipeline* timeout reason"},
		{"roll_back", "Return a service to its previous release.", "environment* service* reason*"},
		{"silence_alert", "Stop an alert from paging anyone for a while.", "environment* id* until* reason*"},
	}},
}

func parameterSchemas() rawjson.Object {
	return rawjson.AsObject(rawjson.Minify(rawjson.Value(`{
		"assignee":    {"type": "string", "description": "The login of the person responsible"},
		"body":        {"type": "string", "description": "The text, in Markdown"},
		"branch":      {"type": "string", "description": "The name of a branch, without refs/heads/"},
		"channel":     {"type": "string", "description": "A channel's name or id"},
		"cursor":      {"type": "string", "description": "The next_cursor of the previous page"},
		"environment": {"type": "string", "enum": ["development", "staging", "production"]},
		"id":          {"type": "integer", "description": "The item's number, as a list gives it"},
		"labels":      {"type": "array", "items": {"type": "string"}, "description": "Names of labels that exist"},
		"order":       {"type": "string", "enum": ["newest", "oldest", "relevance"], "default": "newest"},
		"per_page":    {"type": "integer", "minimum": 1, "maximum": 100, "default": 30, "description": "Items on each page"},
		"pipeline":    {"type": "string", "description": "A pipeline's id or name"},
		"project":     {"type": "string", "description": "The project, as team/name"},
		"query":       {"type": "string", "description": "Words to look for; quote a phrase to match it exactly"},
		"reason":      {"type": "string", "description": "Why, for the audit log"},
		"service":     {"type": "string", "description": "The name of a service"},
		"since":       {"type": "string", "format": "date-time", "description": "The start, in RFC 3339"},
		"sql":         {"type": "string", "description": "One SQL statement"},
		"state":       {"type": "string", "enum": ["open", "closed"]},
		"status":      {"type": "string", "enum": ["queued", "running", "passed", "failed"]},
		"table":       {"type": "string", "description": "A table's name, with its schema if that is not public"},
		"timeout":     {"type": "integer", "minimum": 1, "default": 60, "description": "Seconds to wait"},
		"title":       {"type": "string", "maxLength": 200, "description": "A summary in one line"},
		"until":       {"type": "string", "format": "date-time", "description": "The end, in RFC 3339"}
	}`)))
}

// json returns the tool as its server lists it.
func (t tool) json(schemas rawjson.Object) rawjson.Value {
	var properties rawjson.Object
	required := []string{}
	for _, parameter := range strings.Fields(t.parameters) {
		name, starred := strings.CutSuffix(parameter, "*")
		if properties = properties.With(name, schemas.Get(name)); starred {
			required = append(required, name)
		}
	}
	verb, _, _ := strings.Cut(t.name, "_")
	return rawjson.Object{
		{Name: "name", Value: rawjson.Quote(t.name)},
		{Name: "description", Value: rawjson.Quote(t.description)},
		{Name: "inputSchema", Value: rawjson.Object{
			{Name: "type", Value: rawjson.Quote("object")},
			{Name: "properties", Value: properties.JSON()},
			{Name: "required", Value: rawjson.Marshal(required)},
		}.JSON()},
		{Name: "annotations", Value: rawjson.Object{
			{Name: "readOnlyHint", Value: rawjson.Marshal(verb == "list" || verb == "get" || verb == "search")},
		}.JSON()},
	}.JSON()
}
