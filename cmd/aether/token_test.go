package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runToken(stdin, args string) (string, error) {
	var output strings.Builder
	command := rootCommand()
	command.SetArgs(strings.Fields("token " + args))
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&output)
	err := command.Execute()
	return output.String(), err
}

func TestTokenSignedWithANewKeyVerifiesForItsClientOnly(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, args := range []string{"keygen", "keygen --out next"} {
		_, err := runToken("", args)
		require.NoError(t, err)
	}
	token, err := runToken("", "sign --client 010 --audience eu")
	require.NoError(t, err)

	output, err := runToken(token, "verify --client 10 --audience eu --key next.pub --key aether.pub")
	require.NoError(t, err)
	assert.Equal(t, "The token admits client 10.\n", output)
	_, err = runToken("", "verify --client 8 --audience eu "+token)
	assert.ErrorContains(t, err, "another client ID")
	_, err = runToken(token, "verify --client 10 --audience eu --key next.pub")
	assert.ErrorContains(t, err, "not signed by")
}

func TestTokenMistakesSayWhatToDo(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := runToken("", "keygen")
	require.NoError(t, err)
	for args, want := range map[string]string{
		"keygen":                             "never overwritten",
		"keygen --out=":                      "give a name",
		"sing":                               "unknown command",
		"sign":                               "--client 42",
		"sign --client -1":                   "--client 42",
		"sign --client 1 --ttl -1h":          "1s or more",
		"sign --client 1 --ttl soon":         "aether token sign --help",
		"sign --client 1 --key absent":       "aether token keygen",
		"sign --client 1 --key aether.pub":   "use its private key",
		"verify --client 1 --key aether.key": "only the public key",
	} {
		output, err := runToken("", args)
		assert.ErrorContains(t, err, want, args)
		assert.Empty(t, output, args)
	}
}
