// Package hosts_test runs pith in real agents, against a scripted model.
package hosts_test
