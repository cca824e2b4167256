package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/download"
	"savescope/engine/registry"
	"savescope/ui/control"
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
	if u.query.Scope, err = labelToHash(ctx, nodes, path, name); err == nil {
		u.query, err = u.query.ByHash(ctx, u.bucket)
	}
	if err != nil {
		u.bucket.Close()
	}
	return u, err
}

// labelToHash turns SLOT@LABEL into SLOT@HASH, since only this node knows its labels. Any other name stays.
func labelToHash(ctx context.Context, nodes *nodeFinder, path, name string) (string, error) {
	at := strings.LastIndexByte(name, '@')
	if at < 0 || numberOrHash.MatchString(name[at+1:]) || api.IsRelative(name[at+1:]) {
		return name, nil
	}
	return withNode(ctx, nodes, path, func(node control.Node, _ string) (string, error) {
		source := splitSource(ctx, node, path, name)
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: source.Slot})
		if err != nil || source.Version == "" {
			return name, nil //nolint:nilerr // The bucket may have a slot that this node does not know.
		}
		if history.IsSet() {
			return name, fmt.Errorf(`the bucket has no labels for a set; use "%s"`, words.Command("restore", path))
		}
		v, err := history.Find(source.Version)
		if err != nil && strings.Trim(strings.ToLower(source.Version), "0123456789abcdef") == "" {
			return name, nil // It is the start of a hash, and is refused as too short.
		}
		return source.Slot + "@" + v.SHA256.String(), err
	})
}

var numberOrHash = regexp.MustCompile(`^(\d*|[[:xdigit:]]{6,})$`)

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
