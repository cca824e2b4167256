package host

import (
	"context"
	"errors"
	"fmt"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/registry"
	"savescope/ui/control"
)

// followTimeout is how long a running node is given to follow a move.
const followTimeout = 10 * time.Second

// Registry returns the home's registry, which here also knows the key and the invites, and can ask running nodes.
func Registry(home config.Home) registry.Registry {
	r := home.Registry()
	r.Check = func(place registry.Place) error {
		_, err := At(config.Place(place))
		return err
	}
	r.Running = runningSaves
	return r
}

func runningSaves(place registry.Place) (saves []registry.Save, running bool, err error) {
	client := control.NewClient(place.State)
	// The registry gives no context, and a status does not wait.
	status, err := control.Status.Call(context.Background(), client, control.StatusRequest{})
	if errors.Is(err, api.ErrClosed) {
		return nil, false, client.Close()
	}
	for _, s := range status.Slots {
		// While the folder itself is gone, every slot is shown as missing.
		missing := s.State == api.Missing && status.Problem == ""
		save := registry.Save{Name: s.Name, Size: s.Size, Hash: s.SHA256, Modified: s.Modified, Missing: missing}
		saves = append(saves, save)
	}
	return saves, true, errors.Join(err, client.Close())
}

// AwaitMove returns once the node of a move that has been recorded is using its new folder, if that node is running.
func AwaitMove(ctx context.Context, move registry.Move) error {
	client := control.NewClient(move.State)
	err := awaitFolder(ctx, client, move)
	if errors.Is(err, api.ErrClosed) {
		err = nil
	}
	return errors.Join(err, client.Close())
}

func awaitFolder(ctx context.Context, node *control.Client, move registry.Move) error {
	// This changes nothing, and makes the node scan its folder now.
	_, err := control.Configure.Call(ctx, node, control.ConfigureRequest{})
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(followTimeout); ; time.Sleep(retry) {
		status, err := control.Status.Call(ctx, node, control.StatusRequest{})
		arrived := status.Folder == move.Folder
		late := time.Now().After(deadline)
		switch {
		case err != nil:
			return err
		case arrived && (status.Problem == "" || late): // its status says what the problem is
			return nil
		case late:
			return fmt.Errorf("the node that is running on %s has not followed its folder to %s; stop it, "+
				"and start it again there", move.From, move.Folder)
		}
	}
}
