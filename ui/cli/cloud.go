package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/registry"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

const (
	refusalsShown = 5
	leastHash     = 6
)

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
		listing, _, err := s.find(ctx)
		if err != nil {
			return err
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
	bucket     *cloud.Bucket
	config     config.Config
	host       host.Host
	name, node string
}

func (a *app) openShelf(ctx context.Context, path, node string) (shelf, error) {
	h, name, err := a.find(ctx, path)
	if errors.Is(err, registry.ErrNotWatched) {
		return shelf{}, fmt.Errorf(`%s is in no folder that has a bucket; "savescope cloud --help" shows how to set one`, path)
	} else if err != nil {
		return shelf{}, err
	}
	s := shelf{host: h, name: name, node: node}
	if s.config, err = h.LoadConfig(); err != nil {
		return s, err
	}
	if s.bucket, err = cloud.Open(s.config.Cloud); err != nil {
		return s, fmt.Errorf(`%w; set them with "%s KEY VALUE"`, err, words.Command("config", h.Folder))
	}
	return s, nil
}

func (s shelf) list(ctx context.Context, scope string) (cloud.Listing, error) {
	listing, err := s.bucket.List(ctx, scope)
	listing.Objects = slices.DeleteFunc(listing.Objects, func(o cloud.Object) bool {
		sameID := o.NodeID != "" && (strings.HasPrefix(o.NodeID, s.node) || strings.HasPrefix(s.node, o.NodeID))
		return s.node != "" && !strings.EqualFold(o.Node, s.node) && !sameID
	})
	return listing, err
}

// nothing says that no upload was found, and for what.
func (s shelf) nothing() string {
	which := ""
	if s.name != "" {
		which += " of " + s.name
	}
	if s.node != "" {
		which += " by " + s.node
	}
	if which == "" {
		return fmt.Sprintf("%s has no uploads", s.config.Cloud)
	}
	return fmt.Sprintf(`%s has no upload%s; "%s" shows all that it has`, s.config.Cloud, which, words.Command("cloud", "list", s.host.Folder))
}

// find returns the uploads in the path or, if there are none, the one that it names as SLOT@HASH.
func (s shelf) find(ctx context.Context) (listing cloud.Listing, byHash bool, err error) {
	listing, err = s.list(ctx, s.name)
	if at := strings.LastIndexByte(s.name, '@'); err == nil && len(listing.Objects) == 0 && at > 0 && !strings.Contains(s.name[at:], "/") {
		listing, err = s.byHash(ctx, s.name[:at], strings.ToLower(s.name[at+1:]))
		return listing, true, err
	}
	return listing, false, err
}

// choose returns the newest of each slot that find has. Unless picked, they are the newest in the bucket.
func (s shelf) choose(ctx context.Context) (chosen cloud.Listing, picked bool, err error) {
	listing, byHash, err := s.find(ctx)
	for i, o := range listing.Objects {
		if i+1 == len(listing.Objects) || listing.Objects[i+1].Slot != o.Slot {
			chosen.Objects = append(chosen.Objects, o)
		}
	}
	chosen.Refused = listing.Refused
	return chosen, byHash || s.node != "", err
}

func (s shelf) byHash(ctx context.Context, slot, hash string) (cloud.Listing, error) {
	if len(hash) < leastHash {
		return cloud.Listing{}, usage(`an upload is named by %d or more characters of its SHA-256, as "cloud list" shows it`, leastHash)
	}
	listing, err := s.list(ctx, slot)
	found := slices.DeleteFunc(listing.Objects, func(o cloud.Object) bool { return o.Slot != slot || !strings.HasPrefix(o.SHA256.String(), hash) })
	if slices.ContainsFunc(found, func(o cloud.Object) bool { return o.SHA256 != found[0].SHA256 }) {
		return cloud.Listing{}, fmt.Errorf(`%s fits several uploads; give more of the SHA-256, from "cloud list --json"`, hash)
	}
	return cloud.Listing{Objects: found[max(0, len(found)-1):]}, err
}

func (s shelf) get(ctx context.Context, o cloud.Object) ([]byte, error) {
	if o.Size > s.config.MaxFileSize.Bytes {
		return nil, fmt.Errorf("it is larger than max_file_size (%s); raise that", s.config.MaxFileSize)
	}
	return s.bucket.Get(ctx, o)
}
