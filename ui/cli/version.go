package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"savescope/ui/internal/words"
)

type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() build {
	b := build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = info.Main.Version
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				b.Commit = setting.Value
			}
		}
	}
	return b
}

func (b build) String() string {
	return words.Join(" ", "savescope", b.Version, b.Commit, b.Go, b.Platform)
}

// versionCommand is "savescope version".
type versionCommand struct {
	console

	asJSON bool
}

func (cmd *versionCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "version",
		Short:   "Print this build's version",
		Args:    argCount(0, 0),
		Example: "  savescope version",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *versionCommand) run(_ *cobra.Command, _ []string) error {
	if cmd.asJSON {
		return printJSON(cmd.out, thisBuild(), true)
	}
	cmd.out.line("%s", thisBuild())
	return nil
}
