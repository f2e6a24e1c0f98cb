// Package cli holds pith's commands, their streams and their exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"github.com/pith/pith/internal/rawjson"
)

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
}

// usageError is a mistake in the command line. It exits with 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported exits with 1 when the command has already said what failed.
var errReported = errors.New("failure already reported")

// Main runs the command line and returns the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	err := a.run(ctx, args[1:])
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.stderr, "error:", err)
	}
	if errors.As(err, new(usageError)) {
		return 2
	}
	return 1
}

// printJSON writes the output of a command's --json.
func printJSON[T any](w io.Writer, value T) error {
	_, err := fmt.Fprintf(w, "%s\n", []byte(rawjson.Indent(rawjson.Marshal(value))))
	return err
}

// isTerminal reports whether one of the app's streams is a terminal.
func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
