package paths

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aethernet-go/aether/tests/slow"
)

const insideVariable = "AETHER_TEST_NAMESPACE"

// noNamespace says why the tests cannot run.
var noNamespace error

// TestMain runs the tests again in a network namespace of their own, from which no packet can leave.
func TestMain(m *testing.M) {
	if os.Getenv(machineVariable) != "" {
		serveOrders(os.Stdin, os.Stdout)
		return
	}
	if os.Getenv(insideVariable) != "" {
		noNamespace = ip("link set lo up")
		os.Exit(m.Run())
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		again.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		again.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		again.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	err := again.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err == nil || ran {
		os.Exit(again.ProcessState.ExitCode())
	}
	noNamespace = err
	os.Exit(m.Run())
}

func needNamespace(t testing.TB) {
	t.Helper()
	if _, benchmark := t.(*testing.B); !benchmark {
		slow.Test(t)
	}
	if noNamespace != nil {
		t.Skipf("this test needs iproute2, and root or user namespaces: %v", noNamespace)
	}
}

func ip(arguments string) error {
	if output, err := exec.Command("ip", strings.Fields(arguments)...).CombinedOutput(); err != nil {
		return fmt.Errorf("ip %s: %w: %s", arguments, err, output)
	}
	return nil
}

func mustIP(t testing.TB, format string, args ...any) {
	t.Helper()
	require.NoError(t, ip(fmt.Sprintf(format, args...)))
}
