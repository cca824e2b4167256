package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// singleValue is the value of a flag that takes only one. It notices a second, which pflag would keep in silence.
type singleValue struct {
	pflag.Value
	given, dropped bool
}

func (v *singleValue) Set(text string) error {
	before := v.String()
	err := v.Value.Set(text)
	v.dropped = v.dropped || v.given && v.String() != before
	v.given = true
	return err
}

// watchForRepeats prepares the flags of a command, and of those under it, for repeatedFlag.
func watchForRepeats(c *cobra.Command) {
	c.Flags().VisitAll(func(f *pflag.Flag) {
		if _, repeatable := f.Value.(pflag.SliceValue); !repeatable && f.NoOptDefVal == "" {
			f.Value = &singleValue{Value: f.Value}
		}
	})
	for _, sub := range c.Commands() {
		watchForRepeats(sub)
	}
}

// repeatedFlag refuses a command line that gives two values to a flag that takes one.
func repeatedFlag(c *cobra.Command) (err error) {
	c.Flags().Visit(func(f *pflag.Flag) {
		if v, ok := f.Value.(*singleValue); ok && v.dropped {
			err = fmt.Errorf("--%s takes one value, and was given more", f.Name)
		}
	})
	return err
}
