//go:build !js

package agones

import (
	"encoding/json"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openAPI holds Agones's own description of its sidecar, if AETHER_AGONES_SWAGGER names sdks/swagger in a checkout of it.
// Each request to the fake, and each answer, is then held to that.
type openAPI struct {
	Paths map[string]map[string]struct {
		Parameters []struct {
			In     string
			Schema schema
		}
		Responses map[string]struct{ Schema schema }
	}
	Definitions map[string]schema
}

type schema struct {
	Ref                         string `json:"$ref"`
	Type, Format                string
	Properties                  map[string]schema
	Items, AdditionalProperties *schema
}

func loadOpenAPI(t *testing.T) (api openAPI) {
	folder := os.Getenv("AETHER_AGONES_SWAGGER")
	if folder == "" {
		return api
	}
	for _, name := range []string{"sdk.swagger.json", "beta.swagger.json"} {
		text, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &api)) // The second adds to the maps of the first.
	}
	return api
}

func (api openAPI) check(t *testing.T, r *http.Request, body, answer object) {
	for pattern, methods := range api.Paths {
		operation, found := methods[strings.ToLower(r.Method)]
		if matched, _ := path.Match(regexp.MustCompile(`\{.*?\}`).ReplaceAllString(pattern, "*"), r.URL.Path); !matched || !found {
			continue
		}
		for _, parameter := range operation.Parameters {
			if parameter.In == "body" {
				api.conform(t, parameter.Schema, body, "the body of "+pattern)
			}
		}
		api.conform(t, operation.Responses["200"].Schema, answer, "the answer of "+pattern)
		return
	}
	assert.Zero(t, len(api.Paths), "the API has no %s %s", r.Method, r.URL.Path)
}

func (api openAPI) conform(t *testing.T, s schema, value any, where string) {
	if s.Ref != "" {
		s = api.Definitions[path.Base(s.Ref)]
	}
	if !assert.IsType(t, object{"object": object{}, "array": []any{}, "string": "", "integer": 0.0, "boolean": false}[s.Type], value, where) {
		return
	}
	switch value := value.(type) {
	case object:
		for name, field := range value {
			property := s.Properties[name]
			if s.AdditionalProperties != nil {
				property = *s.AdditionalProperties
			}
			api.conform(t, property, field, where+"."+name)
		}
	case []any:
		for _, item := range value {
			api.conform(t, *s.Items, item, where+"[]")
		}
	case string:
		if s.Format == "int64" {
			assert.Regexp(t, `^-?\d+$`, value, where)
		}
	}
}
