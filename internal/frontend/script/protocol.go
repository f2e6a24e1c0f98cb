package script

// What the gateway and the engine say to each other. The first message is the
// code, the most calls and the most bytes. The first part of each later one is its kind.

// JobName changes when these messages do.
const JobName = "script.1"

// MaxParallel is how many calls of one script run side by side.
const MaxParallel = 8

// From the engine.
const (
	Call     = "call"     // id, server, tool, arguments, and "raw" for the whole result
	Retrieve = "retrieve" // id, handle
	Log      = "log"      // text
	Return   = "return"   // how many calls were never sent, and any value
	Throw    = "throw"    // how many calls were never sent, line, cause
)

// To the engine, each with an id and a text.
const (
	AsText    = "text"
	AsJSON    = "json"
	AsBigJSON = "big" // it may hold an integer over 2^53, and takes longer to parse
	AsError   = "error"
)

// Causes that the gateway words.
const (
	OverCPU    = "\x00cpu"
	OverMemory = "\x00memory"
	OverCalls  = "\x00calls"
)
