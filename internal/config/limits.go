package config

import (
	"cmp"
	"fmt"
	"slices"
)

// narrowly reports whether a pattern that grants something fits a tool.
func narrowly(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matchGlob(pattern, tool) })
}

// broadly reports whether a pattern that forbids something fits a tool.
func broadly(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return excludes(pattern, tool) })
}

// Allows reports whether the server's tool lists let a tool through.
func (s Server) Allows(tool string) bool { return s.DeniedBy(tool) == "" }

// DeniedBy names the list that leaves a tool out, or returns "".
func (s Server) DeniedBy(tool string) string {
	switch lacks := func(list []string) bool { return len(list) > 0 && !narrowly(list, tool) }; {
	case broadly(s.ExcludeTools, tool):
		return "excludeTools"
	case lacks(s.IncludeTools) || slices.ContainsFunc(s.alsoIncluded, lacks):
		return "includeTools"
	}
	return ""
}

// Lists reports whether a tool is to be listed under its own name.
func (s Server) Lists(tool string) bool { return narrowly(s.ListTools, tool) }

// Mark returns whether the user counts a tool as read-only, and whether they have said.
func (s Server) Mark(tool string) (readOnly, given bool) {
	if broadly(s.WriteTools, tool) {
		return false, true
	}
	readOnly = narrowly(s.ReadOnlyTools, tool) || narrowly(s.projectReads, tool)
	return readOnly, readOnly
}

// OnlyReading returns the server with the user's readOnly, which no project's readOnlyTools may widen.
func (s Server) OnlyReading() Server {
	s.ReadOnly, s.projectReads = true, nil
	return s
}

// Offer is a text that changes with anything in the definition that decides which tools are offered, and how.
func (s Server) Offer() string {
	return fmt.Sprintf("%q %t", [][]string{{s.Name, s.Description, fmt.Sprintf("%q", s.alsoIncluded)}, s.IncludeTools, s.ExcludeTools, s.ListTools, s.ReadOnlyTools, s.projectReads, s.WriteTools}, s.ReadOnly)
}

// Unmatched returns the patterns of the server's tool lists that fit none of tools.
func (s Server) Unmatched(tools []string) []string {
	idle := func(patterns []string, fits func(pattern, tool string) bool) []string {
		return slices.DeleteFunc(patterns, func(pattern string) bool {
			return slices.ContainsFunc(tools, func(tool string) bool { return fits(pattern, tool) })
		})
	}
	return append(idle(slices.Concat(s.IncludeTools, s.ListTools, s.ReadOnlyTools), matchGlob), idle(slices.Concat(s.ExcludeTools, s.WriteTools), excludes)...)
}

// limitedBy returns s with other's limits on top of its own.
func (s Server) limitedBy(other Server) Server {
	add := func(list, more []string) []string {
		return slices.Concat(list, slices.DeleteFunc(slices.Clone(more), func(pattern string) bool { return slices.Contains(list, pattern) }))
	}
	s.ExcludeTools, s.WriteTools = add(s.ExcludeTools, other.ExcludeTools), add(s.WriteTools, other.WriteTools)
	s.ReadOnly, s.Disabled, s.Refusal = s.ReadOnly || other.ReadOnly, s.Disabled || other.Disabled, cmp.Or(s.Refusal, other.Refusal)
	for _, list := range append([][]string{other.IncludeTools}, other.alsoIncluded...) {
		if len(s.IncludeTools) == 0 {
			s.IncludeTools = list
		} else if len(list) > 0 && !slices.Equal(list, s.IncludeTools) {
			s.alsoIncluded = append(slices.Clip(s.alsoIncluded), list)
		}
	}
	return s
}

// loosens reports whether s would lift one of the limits of base that a field can switch off.
func (s Server) loosens(base Server) bool {
	return base.Disabled && !s.Disabled || base.ReadOnly && !s.ReadOnly
}

// limitField names the limit that a key of an entry sets, in any spelling, or returns "".
func limitField(key string) string {
	switch key = foldKey(key); key {
	case "includetools", "enabledtools":
		return "includeTools"
	case "excludetools", "disabledtools":
		return "excludeTools"
	case "disabled", "enabled":
		return "disabled"
	case "writetools", "readonly":
		return key
	}
	return ""
}

// contradictions names the patterns that one list grants and another takes back.
func (s Server) contradictions() (notes []error) {
	for _, pair := range []struct {
		grants, forbids []string
		names           string
	}{{s.IncludeTools, s.ExcludeTools, "includeTools and excludeTools"}, {s.ReadOnlyTools, s.WriteTools, "readOnlyTools and writeTools"}} {
		for _, pattern := range pair.grants {
			if slices.Contains(pair.forbids, pattern) {
				notes = append(notes, fmt.Errorf("%q is in both %s; the second holds", pattern, pair.names))
			}
		}
	}
	return notes
}
