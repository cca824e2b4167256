package cli

import (
	"github.com/spf13/cobra"
)

// command is a type in a file of its own, with the command's flags and the parts that it needs as its fields.
type command interface {
	// define returns the command's help and flags, and the function that runs it.
	define() *cobra.Command
}

// group is some commands under one title in the help.
type group struct {
	title    string
	commands []command
}

// commandTable makes the parts that commands share, and gives each command those that it needs.
func commandTable(
	console console, passwords *passwords, decoders *decoderFlags, nodes *nodeFinder, environ []string,
) (screen command, groups []group) {
	files := &fileReader{nodes: nodes, passwords: passwords, decoders: decoders}
	writer := &fileWriter{console: console, nodes: nodes, files: files}
	unpacker := &unpacker{passwords: passwords, decoders: decoders}
	sets := &setReader{nodes: nodes, log: console.log}
	asker := &asker{nodes: nodes, log: console.log}
	starter := &nodeStarter{console: console, nodes: nodes}
	screen = &screenCommand{nodes: nodes, passwords: passwords, files: files, starter: starter}
	return screen, []group{
		{"Sync", []command{
			&demoCommand{console: console},
			&serveCommand{console: console, starter: starter},
			&runCommand{console: console, nodes: nodes, passwords: passwords, starter: starter, environ: environ},
			&pauseCommand{console: console, nodes: nodes},
			&pauseCommand{console: console, nodes: nodes, resume: true},
			&configCommand{console: console, nodes: nodes},
			&movedCommand{moves: nodes.moves},
		}},
		{"Pair", []command{
			&inviteCommand{console: console, nodes: nodes},
			&peersCommand{console: console, nodes: nodes},
			&idCommand{console: console, nodes: nodes},
		}},
		{"Look", []command{
			&statusCommand{console: console, nodes: nodes},
			&eventsCommand{console: console, nodes: nodes},
		}},
		{"Ask", []command{
			&findCommand{console: console, asker: asker},
			&tableCommand{console: console, asker: asker},
			&traceCommand{console: console, asker: asker},
			&bisectCommand{console: console, nodes: nodes, environ: environ},
			&checkCommand{console: console, nodes: nodes, files: files, sets: sets},
		}},
		{"Go back", []command{
			&historyCommand{console: console, nodes: nodes},
			&restoreCommand{console: console, nodes: nodes},
			&labelCommand{console: console, nodes: nodes},
			&exportCommand{nodes: nodes, files: files, sets: sets, writer: writer},
			&bundleCommand{console: console, nodes: nodes},
			&verifyCommand{console: console, nodes: nodes},
			&cloudCommand{
				list: &cloudListCommand{console: console, nodes: nodes},
				get:  &cloudGetCommand{console: console, nodes: nodes, writer: writer},
			},
		}},
		{"Act", []command{
			&snapshotCommand{console: console, nodes: nodes},
			&resyncCommand{console: console, nodes: nodes},
			&resolveCommand{console: console, nodes: nodes},
			&sendCommand{console: console, nodes: nodes, files: files, sets: sets},
		}},
		{"Open a save", []command{
			&inspectCommand{console: console, files: files},
			&diffCommand{console: console, nodes: nodes, files: files, sets: sets},
			&deltaCommand{console: console, passwords: passwords, files: files},
			&setCommand{console: console, nodes: nodes, passwords: passwords, files: files, writer: writer},
			&packCommand{
				console: console, passwords: passwords, files: files, writer: writer,
				like: &packLike{console: console, nodes: nodes, files: files, unpacker: unpacker, writer: writer},
			},
			&unpackCommand{console: console, files: files, unpacker: unpacker, writer: writer},
		}},
		{"About", []command{
			&versionCommand{console: console},
		}},
	}
}
