package loader

import (
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

// stopWithChildren has nothing to do: Ctrl-C reaches every process of the console.
func stopWithChildren(*exec.Cmd) {}

// crashed is true for the code of an exception that nothing has caught.
func crashed(state *os.ProcessState) bool {
	const firstError, dotNetException, cppException = 0xC0000000, 0xE0434352, 0xE06D7363
	code := windows.NTStatus(state.ExitCode())
	isError := code>>16 == firstError>>16
	isFault := isError && code != windows.STATUS_CONTROL_C_EXIT && code != windows.STATUS_DLL_NOT_FOUND
	return isFault || code == dotNetException || code == cppException
}
