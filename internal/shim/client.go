package shim

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pith/pith/internal/proc"
	"github.com/pith/pith/internal/rawjson"
)

var errNotThere = errors.New("the bridge is not there")

// Execute runs a CLI-mode command through the bridge of the agent that started
// this process, or else any that is running. Bridges are looked for in each of homes.
func Execute(homes []string, name string, words []string, stdin io.Reader) (string, error) {
	request := execution{Command: name, Argv: words}
	for i, word := range words {
		if word == "--json=-" || word == "-" && i > 0 && words[i-1] == "--json" {
			input, err := io.ReadAll(stdin)
			if err != nil {
				return "", err
			}
			request.Stdin += string(input)
		}
	}
	for _, bridge := range instances(homes, name) {
		if output, err := bridge.send(request); !errors.Is(err, errNotThere) {
			return output, err
		}
	}
	return "", fmt.Errorf("%s is not available: the pith that served it has stopped and is not running now\nhint: start or restart the agent that runs pith --cli-mode for it", name)
}

// instances returns the running bridges, the closest relative of this process first.
func instances(homes []string, name string) []instance {
	var found []instance
	for _, home := range slices.Compact(homes) {
		entries, _ := os.ReadDir(instanceFolder(home, name)) // no folder, no bridge
		for _, entry := range entries {
			bridge := instance{path: filepath.Join(instanceFolder(home, name), entry.Name())}
			if data, err := os.ReadFile(bridge.path); err != nil || json.Unmarshal(data, &bridge) != nil || len(bridge.Lineage) == 0 {
				continue
			}
			// The port of one that was killed may be another program's by now.
			if proc.Alive(bridge.Lineage[0]) {
				found = append(found, bridge)
			} else {
				os.Remove(bridge.path)
			}
		}
	}
	if len(found) < 2 {
		return found
	}
	ancestors := proc.Ancestors()
	distance := func(bridge instance) (fromHere, fromBridge int) {
		for steps, pid := range ancestors {
			if at := slices.Index(bridge.Lineage, pid); at >= 0 {
				return steps, at
			}
		}
		return len(ancestors), 0
	}
	slices.SortStableFunc(found, func(a, b instance) int {
		hereA, thereA := distance(a)
		hereB, thereB := distance(b)
		return cmp.Or(cmp.Compare(hereA, hereB), cmp.Compare(thereA, thereB))
	})
	return found
}

// send uses a bare connection: a client's pool and proxy settings only cost time here.
func (bridge instance) send(request execution) (string, error) {
	conn, err := net.Dial("tcp", bridge.Address)
	if err != nil {
		return "", errNotThere
	}
	defer conn.Close()
	post, err := http.NewRequest(http.MethodPost, "http://"+bridge.Address+"/exec", bytes.NewReader(rawjson.Marshal(request)))
	if err != nil {
		return "", err
	}
	post.Header.Set("Authorization", "Bearer "+bridge.Token)
	post.Header.Set("Content-Type", "application/json")
	var response *http.Response
	var body []byte
	if err = post.Write(conn); err == nil {
		response, err = http.ReadResponse(bufio.NewReader(conn), post)
	}
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return "", errors.New("pith stopped before it answered\nhint: the call was not repeated and may have taken effect")
	}
	switch response.StatusCode {
	case http.StatusOK:
		return string(body), nil
	case http.StatusUnauthorized:
		return "", errNotThere
	case statusUsage:
		return "", UsageError{errors.New(string(body))}
	}
	return "", errors.New(string(body))
}
