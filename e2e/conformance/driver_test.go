package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/testkit/peer"
)

type toolCall struct {
	Name      string          `json:"tool_name"`
	Arguments json.RawMessage `json:"tool_input"`
}

// drive is the suite's client: a plain host behind pith's wrapper, which does
// all the talking to the scenario's server. It uses whatever that offers.
func drive(scenario, url string) error {
	var given struct {
		ID        string `json:"client_id"`
		Secret    string `json:"client_secret"`
		ToolCalls []struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &given); err != nil {
		return err
	}
	oauth := map[string]string{"clientMetadataUrl": "https://conformance-test.local/client-metadata.json"}
	if given.Secret != "" {
		oauth["clientId"], oauth["clientSecret"] = given.ID, given.Secret
	}
	if strings.Contains(scenario, "client-credentials") {
		oauth["grant"] = "client_credentials"
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		return err
	}
	config, _ := json.Marshal(map[string]any{"mcpServers": map[string]any{"suite": map[string]any{"url": url, "oauth": oauth}}})
	file := filepath.Join(home, "servers.json")
	if err := os.WriteFile(file, config, 0o600); err != nil {
		return err
	}
	pith := exec.Command("pith", "wrap", "--config", file)
	pith.Env, pith.Stderr = append(os.Environ(), "HOME="+home, "USERPROFILE="+home), os.Stderr

	ctx := context.Background()
	client := mcp.NewClient(&mcp.Implementation{Name: "driver", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: acceptDefaults})
	// A legacy host, so that all that a modern server sees is pith's doing.
	host, err := client.Connect(ctx, &mcp.CommandTransport{Command: pith}, &mcp.ClientSessionOptions{ProtocolVersion: peer.Old})
	if err != nil {
		return err
	}
	defer host.Close()
	calls, err := callsOfAllTools(ctx, host)
	if given.ToolCalls != nil {
		calls = nil
		for _, call := range given.ToolCalls {
			calls = append(calls, toolCall(call))
		}
	}
	for _, call := range calls {
		if result, err := host.CallTool(ctx, &mcp.CallToolParams{Name: "invoke_tool", Arguments: call}); err != nil {
			return err
		} else if result.IsError { // the suite judges whether it should be
			fmt.Fprintln(os.Stderr, call.Name, result.Content[0].(*mcp.TextContent).Text)
		}
	}
	return errors.Join(err, readExtras(ctx, host))
}

// acceptDefaults leaves a form as it is; the SDK fills in the defaults that pith passed on.
func acceptDefaults(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{}}, nil
}

func callsOfAllTools(ctx context.Context, host *mcp.ClientSession) ([]toolCall, error) {
	catalog, err := host.ReadResource(ctx, &mcp.ReadResourceParams{URI: "compressor://uncompressed-tools"})
	if err != nil {
		return nil, err
	}
	var tools []struct {
		Name        string
		InputSchema struct {
			Properties map[string]struct{ Type any }
		}
	}
	if err := json.Unmarshal([]byte(catalog.Contents[0].Text), &tools); err != nil {
		return nil, err
	}
	samples := map[string]any{"string": "text", "number": 5, "integer": 5, "boolean": true}
	var calls []toolCall
	for _, tool := range tools {
		arguments := map[string]any{}
		for name, property := range tool.InputSchema.Properties {
			if sample := samples[fmt.Sprint(property.Type)]; sample != nil {
				arguments[name] = sample
			}
		}
		encoded, _ := json.Marshal(arguments)
		calls = append(calls, toolCall{tool.Name, encoded})
	}
	return calls, nil
}

func readExtras(ctx context.Context, host *mcp.ClientSession) (err error) {
	if listed, _ := host.ListResources(ctx, nil); listed != nil {
		_, err = host.ReadResource(ctx, &mcp.ReadResourceParams{URI: listed.Resources[0].URI})
	}
	if host.InitializeResult().Capabilities.Prompts == nil || err != nil {
		return err
	}
	if listed, _ := host.ListPrompts(ctx, nil); listed != nil && len(listed.Prompts) > 0 {
		_, err = host.GetPrompt(ctx, &mcp.GetPromptParams{Name: listed.Prompts[0].Name})
	}
	return err
}
