package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"savescope/engine/config"
	"savescope/ui/internal/terminal"
)

const (
	passwordVariable = "SAVESCOPE_PASSWORD"
	passwordFileFlag = "password-file"
	passwordHint     = "give the password in $" + passwordVariable + " or with --" + passwordFileFlag
)

// takesPassword gives a command --password-file.
func takesPassword(c *cobra.Command) *cobra.Command {
	c.Flags().String(passwordFileFlag, "", "read the saves' password from the first line of `FILE`, not from $"+passwordVariable)
	return c
}

// loadPassword finds the password that a command line gives.
func (a *app) loadPassword(c *cobra.Command) (err error) {
	password := os.Getenv(passwordVariable)
	if flag := c.Flags().Lookup(passwordFileFlag); flag != nil && flag.Changed {
		password, err = config.ReadPassword(flag.Value.String())
		err = orElse(err, "put the password there")
	}
	a.keys.Give(password)
	return err
}

// askPassword asks on the terminal, without echo. It returns "" when there is no one to ask.
func (a *app) askPassword(ctx context.Context, question string) (string, error) {
	if !terminal.Interactive(os.Stderr) {
		return "", nil
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	stopped, stop := untilStopped(ctx)
	defer stop()
	type answer struct {
		text []byte
		err  error
	}
	answered := make(chan answer, 1)
	a.log.write(question + ": ")
	defer a.log.write("\n")
	go func() {
		text, err := term.ReadPassword(fd)
		answered <- answer{text, err}
	}()
	select {
	case got := <-answered:
		return string(got.text), got.err
	case <-stopped.Done():
		return "", errors.Join(errDeclined, term.Restore(fd, state))
	}
}

// password returns the command line's, else the config's, else a person's. A new one is asked for twice.
func (a *app) password(ctx context.Context, cfg config.Config, isNew bool) (password string, err error) {
	if password = a.keys.Given(); password == "" {
		password, err = cfg.Password()
	}
	if password != "" || err != nil {
		return password, err
	}
	if password, err = a.askPassword(ctx, "Password"); err == nil && password == "" {
		err = fmt.Errorf("a password is needed; %s", passwordHint)
	}
	if err == nil && isNew {
		if again, againErr := a.askPassword(ctx, "The same again"); again != password {
			err = errors.Join(errors.New("the two passwords differ; try again"), againErr)
		}
	}
	return password, err
}
