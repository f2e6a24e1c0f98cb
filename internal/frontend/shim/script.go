package shim

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/agent/hosts"
	"github.com/pith/pith/internal/base/atomicfile"
	"github.com/pith/pith/internal/base/hint"
)

// Kind is the hidden pith command that a script runs. Scripts outlive the
// version that wrote them, so these words and their arguments must stay.
type Kind string

// The kinds of script.
const (
	Bridged    Kind = "__bridge" // CLI mode: HOME NAME ARGS…
	Configured Kind = "__shim"   // pith shim: HOME NAME SERVER ARGS…
	Generated  Kind = "__module" // code mode: HOME NAME, and the call on stdin
)

// What stands around a script's words, and shows that pith wrote it.
const (
	shOpening, shClosing   = "#!/bin/sh\nexec ", ` "$@" # written by pith` + "\n"
	cmdOpening, cmdClosing = "@rem written by pith\r\n@", " %*\r\n"
	// cmd.exe reads each line in the console's code page.
	cmdOpeningUTF8 = "@chcp 65001 >nul & rem written by pith\r\n@"
)

// shellWords are names that a shell takes as its own before it looks on PATH.
const shellWords = "alias bg bind break builtin case cd command continue coproc declare do done echo elif else enable esac eval exec exit export " +
	"false fc fg fi for function getopts hash help history if in jobs kill let local logout printf pwd read readonly return select set shift " +
	"source test then time times trap true type typeset ulimit umask unalias unset until wait while"

// Script is a file that runs pith for one server.
type Script struct {
	Path    string
	Kind    Kind
	Program string   // pith
	Words   []string // after the kind
}

// PathFor returns where the command with a name goes. An empty folder means
// the first of the user's own that is on PATH, or else the current one.
func PathFor(name, folder string) (string, error) {
	if folder == "" {
		home, _ := os.UserHomeDir()
		candidates := []string{filepath.Join(home, ".local", "bin")}
		if runtime.GOOS == "windows" {
			candidates = append(candidates, filepath.Join(os.Getenv("LOCALAPPDATA"), "Microsoft", "WindowsApps"))
		}
		if at := slices.IndexFunc(candidates, OnPath); at >= 0 {
			folder = candidates[at]
		}
	}
	if runtime.GOOS == "windows" {
		name += ".cmd"
	}
	return filepath.Abs(filepath.Join(folder, name))
}

// OnPath reports whether a folder is on PATH.
func OnPath(folder string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool {
		return filepath.Clean(entry) == filepath.Clean(folder) || hosts.SameFile(entry, folder)
	})
}

// Invocation returns what a user types to run the script.
func (s Script) Invocation() string {
	switch {
	case OnPath(filepath.Dir(s.Path)):
		return strings.TrimSuffix(filepath.Base(s.Path), ".cmd")
	case runtime.GOOS == "windows":
		return `"` + s.Path + `"`
	case strings.ContainsAny(s.Path, " \t\n'\"$`\\&;|<>()*?[]#~!{}"):
		return shellQuote(s.Path)
	}
	return s.Path
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Text returns the script for a system.
func (s Script) Text(system string) ([]byte, error) {
	words := slices.Concat([]string{s.Program, string(s.Kind)}, s.Words)
	for i, word := range words {
		if system != "windows" {
			words[i] = shellQuote(word)
			continue
		}
		if strings.ContainsAny(word, "\"\r\n") {
			return nil, hint.Errorf("%q cannot be written in a .cmd file", word).Hintf("use a name without quotes or line breaks")
		}
		// A backslash before the closing quote would escape it.
		trailing := word[len(strings.TrimRight(word, `\`)):]
		words[i] = `"` + strings.ReplaceAll(word, "%", "%%") + trailing + `"`
	}
	if system == "windows" {
		opening, line := cmdOpening, strings.Join(words, " ")
		if strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII }) {
			opening = cmdOpeningUTF8
		}
		return []byte(opening + line + cmdClosing), nil
	}
	return []byte(shOpening + strings.Join(words, " ") + shClosing), nil
}

// KindAt returns the kind of the script at path, or "" for a file that pith did not write.
func KindAt(path string) (Kind, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 16<<10))
	return kindOf(string(text)), err
}

// kindOf takes a script with anything added before or after as the user's.
func kindOf(text string) Kind {
	for _, form := range []struct{ opening, quote, closing string }{{shOpening, "'", shClosing}, {cmdOpening, `"`, cmdClosing}, {cmdOpeningUTF8, `"`, cmdClosing}} {
		if !strings.HasPrefix(text, form.opening+form.quote) || !strings.HasSuffix(text, form.quote+form.closing) {
			continue
		}
		_, rest, _ := strings.Cut(text, form.quote+" "+form.quote)
		if word, _, _ := strings.Cut(rest, form.quote); Kind(word) == Bridged || Kind(word) == Configured {
			return Kind(word)
		}
	}
	return ""
}

// Check refuses a script that would replace a file of someone else's, or hide
// or be hidden by a program on PATH.
func (s Script) Check() error {
	switch kind, err := KindAt(s.Path); {
	case errors.Is(err, os.ErrNotExist):
	case err != nil:
		return err
	case kind == "":
		return fmt.Errorf("%s exists, and pith did not write it", s.Path)
	case kind == Configured && s.Kind != kind:
		return fmt.Errorf("%s is a command made by pith shim", s.Path)
	}
	if !OnPath(filepath.Dir(s.Path)) {
		return nil
	}
	name := strings.TrimSuffix(filepath.Base(s.Path), ".cmd")
	if runtime.GOOS != "windows" && slices.Contains(strings.Fields(shellWords), name) {
		return fmt.Errorf("a command named %s would be hidden by the shell's own", name)
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		candidate, _ := filepath.Abs(filepath.Join(folder, name)) // a bare name would be looked for on all of PATH
		other, err := exec.LookPath(candidate)
		if err != nil || hosts.SameFile(other, s.Path) {
			continue
		}
		// Scripts of CLI mode find the same bridges, wherever they are.
		if kind, _ := KindAt(other); kind != Bridged || s.Kind != Bridged {
			return fmt.Errorf("a command named %s would clash with the program %s", name, other)
		}
	}
	return nil
}

// Write writes the script. Call Check first.
func (s Script) Write() error {
	text, err := s.Text(runtime.GOOS)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(s.Path, text, 0o755)
}
