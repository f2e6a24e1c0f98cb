// Package plan holds the changes that a command means to make to people's
// files. One plan is either printed or applied, so a dry run cannot drift from
// a real one.
package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// Step is one change. A step that can show its change line by line also has
// the method Diff() string.
type Step interface {
	// String says in one line what the step does, such as "edit /a/b.json".
	String() string
	Apply() error
}

// Plan is a list of steps that do not depend on each other.
type Plan []Step

// Sequence is a step made of steps that each depend on the one before: it stops
// at the first that fails.
type Sequence []Step

// String names the last step, which the others prepare for.
func (s Sequence) String() string { return s[len(s)-1].String() }

// Apply applies the steps in order.
func (s Sequence) Apply() error {
	for _, step := range s {
		if err := step.Apply(); err != nil {
			return err
		}
	}
	return nil
}

// Print shows what Apply would do.
func (p Plan) Print(w io.Writer) {
	for _, step := range p {
		switch step := step.(type) {
		case Sequence:
			Plan(step).Print(w)
		case interface{ Diff() string }:
			fmt.Fprint(w, step.Diff())
		default:
			fmt.Fprintln(w, step)
		}
	}
}

// Apply applies every step, going on after one fails, and returns those that
// succeeded and the failures joined. When ctx ends it stops between steps.
func (p Plan) Apply(ctx context.Context) (done Plan, err error) {
	for _, step := range p {
		if ctx.Err() != nil {
			return done, errors.Join(err, ctx.Err())
		}
		if stepErr := step.Apply(); stepErr != nil {
			err = errors.Join(err, stepErr)
		} else {
			done = append(done, step)
		}
	}
	return done, err
}

// Do makes a step from its description and a function.
func Do(description string, apply func() error) Step { return action{description, apply} }

type action struct {
	description string
	apply       func() error
}

func (a action) String() string { return a.description }
func (a action) Apply() error   { return a.apply() }
