package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/download"
	"savescope/engine/registry"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

const refusalsShown = 5

// cloudCommand is "savescope cloud", which only groups two commands.
type cloudCommand struct{ list, get command }

func (cmd *cloudCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "cloud list|get",
		Short: "Read uploads back from the bucket",
		Args:  cobra.ArbitraryArgs,
		Long: "A node uploads every good version once its config has cloud.endpoint and cloud.bucket.\n" +
			"Credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or from ~/.aws/credentials.",
		Example: "  savescope config ~/saves cloud.endpoint s3.example.com\n" +
			"  savescope config ~/saves cloud.bucket my-saves\n" +
			"  savescope cloud list ~/saves",
		RunE: func(*cobra.Command, []string) error {
			return usage(`say "cloud list" or "cloud get"; see "savescope cloud --help"`)
		},
	}
	c.AddCommand(cmd.list.define(), cmd.get.define())
	return c
}

func uploaderFlag(c *cobra.Command, node *string) {
	c.Flags().StringVar(node, "node", "", "only the uploads of this `NODE`, by its name or id as listed")
}

func reportRefused(log *printer, refused []cloud.Refusal) {
	for _, r := range refused[:min(len(refused), refusalsShown)] {
		log.line("refused the key %s: %s", r.Key, r.Reason)
	}
	if more := len(refused) - refusalsShown; more > 0 {
		log.line(`and %d more, which "cloud list --json" has`, more)
	}
}

// uploads is the part of the bucket that a PATH argument names. Reading it takes the config, but no node.
type uploads struct {
	bucket *cloud.Bucket
	config config.Config
	host   host.Host
	query  download.Query
}

func openUploads(ctx context.Context, nodes *nodeFinder, path, node string) (uploads, error) {
	h, name, err := nodes.findFolder(ctx, path)
	if errors.Is(err, registry.ErrNotWatched) {
		return uploads{}, fmt.Errorf(`%s is in no folder that has a bucket; `+
			`"savescope cloud --help" shows how to set one`, path)
	} else if err != nil {
		return uploads{}, err
	}
	u := uploads{host: h, query: download.Query{Scope: name, Node: node}}
	if u.config, err = h.LoadConfig(); err != nil {
		return u, err
	}
	if u.bucket, err = cloud.Open(u.config.Cloud); err != nil {
		return u, fmt.Errorf(`%w; set them with "%s KEY VALUE"`, err, words.Command("config", h.Folder))
	}
	return u, nil
}

// noneFound says that no upload was found, and for what.
func (u uploads) noneFound() string {
	which := ""
	if u.query.Scope != "" {
		which += " of " + u.query.Scope
	}
	if u.query.Node != "" {
		which += " by " + u.query.Node
	}
	if which == "" {
		return fmt.Sprintf("%s has no uploads", u.config.Cloud)
	}
	return fmt.Sprintf(`%s has no upload%s; "%s" shows all that it has`,
		u.config.Cloud, which, words.Command("cloud", "list", u.host.Folder))
}

func queryError(err error) error {
	if errors.Is(err, download.ErrShortHash) {
		return UsageError{err}
	}
	return err
}
