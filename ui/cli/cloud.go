package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/download"
	"savescope/engine/registry"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

const refusalsShown = 5

func (a *app) cloudCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "cloud list|get", Short: "Read uploads back from the bucket", Args: cobra.ArbitraryArgs,
		Long: "A node uploads every good version once its config has cloud.endpoint and cloud.bucket.\n" +
			"Credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or from ~/.aws/credentials.",
		Example: "  savescope config ~/saves cloud.endpoint s3.example.com\n  savescope config ~/saves cloud.bucket my-saves\n  savescope cloud list ~/saves",
		RunE: func(*cobra.Command, []string) error {
			return usage(`say "cloud list" or "cloud get"; see "savescope cloud --help"`)
		},
	}
	c.AddCommand(a.cloudListCommand(), a.cloudGetCommand())
	return c
}

func nodeFlag(c *cobra.Command) *string {
	return c.Flags().String("node", "", "only the uploads of this `NODE`, by its name or id as listed")
}

func (a *app) cloudListCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "list PATH", Short: "List the uploads of a folder or a slot, oldest first", Args: takes(1, 1),
		Example: "  savescope cloud list ~/saves\n  savescope cloud list ~/saves/slot1.sav --node deck --json",
	}
	asJSON, node := jsonFlag(c), nodeFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		s, err := a.openShelf(ctx, args[0], *node)
		if err != nil {
			return err
		}
		defer s.bucket.Close()
		listing, err := s.query.Find(ctx, s.bucket)
		if err != nil {
			return queryError(err)
		} else if *asJSON {
			return printJSON(a.out, listing, true)
		}
		rows := [][]string{{"SLOT", "TIME", "SIZE", "SHA-256", "NODE"}}
		for _, o := range listing.Objects {
			rows = append(rows, []string{o.Slot, o.Time.Local().Format(time.DateTime), words.Size(o.Size), o.SHA256.Short(), fmt.Sprintf("%s (%.8s)", o.Node, o.NodeID)})
		}
		if len(rows) > 1 {
			a.out.table(rows)
		} else {
			a.out.line("%s", s.nothing())
		}
		a.reportRefused(listing.Refused)
		return nil
	}
	return c
}

func (a *app) reportRefused(refused []cloud.Refusal) {
	for _, r := range refused[:min(len(refused), refusalsShown)] {
		a.log.line("refused the key %s: %s", r.Key, r.Reason)
	}
	if more := len(refused) - refusalsShown; more > 0 {
		a.log.line(`and %d more, which "cloud list --json" has`, more)
	}
}

// shelf is the bucket, as a PATH argument sees it. It needs the config, but no node.
type shelf struct {
	bucket *cloud.Bucket
	config config.Config
	host   host.Host
	query  download.Query
}

func (a *app) openShelf(ctx context.Context, path, node string) (shelf, error) {
	h, name, err := a.find(ctx, path)
	if errors.Is(err, registry.ErrNotWatched) {
		return shelf{}, fmt.Errorf(`%s is in no folder that has a bucket; "savescope cloud --help" shows how to set one`, path)
	} else if err != nil {
		return shelf{}, err
	}
	s := shelf{host: h, query: download.Query{Scope: name, Node: node}}
	if s.config, err = h.LoadConfig(); err != nil {
		return s, err
	}
	if s.bucket, err = cloud.Open(s.config.Cloud); err != nil {
		return s, fmt.Errorf(`%w; set them with "%s KEY VALUE"`, err, words.Command("config", h.Folder))
	}
	return s, nil
}

// nothing says that no upload was found, and for what.
func (s shelf) nothing() string {
	which := ""
	if s.query.Scope != "" {
		which += " of " + s.query.Scope
	}
	if s.query.Node != "" {
		which += " by " + s.query.Node
	}
	if which == "" {
		return fmt.Sprintf("%s has no uploads", s.config.Cloud)
	}
	return fmt.Sprintf(`%s has no upload%s; "%s" shows all that it has`, s.config.Cloud, which, words.Command("cloud", "list", s.host.Folder))
}

func queryError(err error) error {
	if errors.Is(err, download.ErrShortHash) {
		return UsageError{err}
	}
	return err
}
