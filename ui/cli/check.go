package cli

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/engine/query/condition"
	"savescope/engine/query/rules"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// checkReport is check's JSON.
type checkReport struct {
	OK    bool          `json:"ok"`
	Files []checkedFile `json:"files"`
}

type checkedFile struct {
	File      string       `json:"file"`
	OK        bool         `json:"ok"`
	Damaged   bool         `json:"damaged"`
	Error     string       `json:"error,omitempty"` // why it is damaged, or could not be checked
	Unchecked []string     `json:"unchecked"`       // what is not decoded, and does not fail it
	Failures  []brokenRule `json:"failures"`
	// DecoderOutput is all that a decoder which failed has said.
	DecoderOutput string `json:"decoder_output,omitempty"`
}

type brokenRule struct {
	Rule    string         `json:"rule"`
	Place   string         `json:"place,omitempty"` // in the file of rules
	Message string         `json:"message"`
	Values  []checkedValue `json:"values"`
}

type checkedValue struct {
	Path     string        `json:"path"`
	Present  bool          `json:"present"`
	Value    inspect.Plain `json:"value"`
	Previous inspect.Plain `json:"previous,omitzero"`
}

// shownValues is how many fields a line names for one rule.
const shownValues = 10

// checkCommand is "savescope check".
type checkCommand struct {
	console
	nodes *nodeFinder
	files *fileReader
	sets  *setReader

	ruleTexts []string
	ruleFiles []string
	asJSON    bool

	rules []rules.Rule
}

func (cmd *checkCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "check PATH...",
		Short: "Fail if a save is damaged or breaks a rule",
		Args:  argCount(1, math.MaxInt),
		Long: "Exit with 1 if a file is damaged, stops parsing or cannot be decrypted, or a rule does not hold.\n" +
			"Every file and rule is reported.\n" +
			"A wildcard means any element, so a rule for every element is written as all(npcs[*].hp >= 0).\n" +
			"PATH is any file, - for standard input, SLOT@N for a version, or a directory, a set or a bundle.",
		Example: "  savescope check saves/*.sav --rule 'gold >= 0' --rule 'all(npcs[*].hp >= 0)'\n" +
			"  savescope check slot1.sav@12 --rules save-rules.txt",
	}
	passwordFlag(c)
	addDecoderFlag(c)
	c.Flags().StringArrayVar(&cmd.ruleTexts, "rule", nil, "an `EXPR` that must hold; repeatable")
	c.Flags().StringArrayVar(&cmd.ruleFiles, "rules", nil, "a file `F` with a rule on each line; repeatable")
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *checkCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	inputs := slices.Concat(args, cmd.ruleFiles)
	if slices.Contains(inputs, "") {
		return usage("a path is empty")
	} else if i := slices.Index(inputs, "-"); i >= 0 && slices.Contains(inputs[i+1:], "-") {
		return usage("only one file can be standard input")
	}
	if err := cmd.readRules(); err != nil {
		return err
	}
	report, failed := checkReport{}, 0
	for checked := range cmd.checkAll(ctx, expandGlobs(args)) {
		if !checked.OK {
			failed++
		}
		report.Files = append(report.Files, checked)
		if !cmd.asJSON {
			cmd.printFile(checked)
		}
	}
	report.OK = failed == 0
	if cmd.asJSON {
		if err := printJSON(cmd.out, report, true); err != nil {
			return err
		}
	}
	if failed > 0 {
		all := words.Count(len(report.Files), "file")
		first := report.Files[slices.IndexFunc(report.Files, func(f checkedFile) bool { return !f.OK })]
		return fmt.Errorf("%d of %s failed the check; %s: %s", failed, all, first.File, first.why())
	}
	return nil
}

// why returns the first reason for which a file has failed.
func (f checkedFile) why() string {
	if f.Error != "" {
		return f.Error
	}
	return f.Failures[0].Message
}

func (cmd *checkCommand) readRules() error {
	var faults []error
	for _, text := range cmd.ruleTexts {
		rule, err := rules.New(text)
		cmd.rules, faults = append(cmd.rules, rule), append(faults, err)
	}
	for _, path := range cmd.ruleFiles {
		read, err := readRuleFile(path)
		cmd.rules, faults = append(cmd.rules, read...), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return UsageError{err}
	}
	return nil
}

// checkAll checks each save that the arguments stand for.
func (cmd *checkCommand) checkAll(ctx context.Context, args []string) iter.Seq[checkedFile] {
	return func(yield func(checkedFile) bool) {
		for _, arg := range args {
			paths, err := checkLister{nodes: cmd.nodes, files: cmd.files, sets: cmd.sets}.list(ctx, arg)
			if err != nil {
				if !yield(checkedFile{File: arg, Error: explain(err)}) {
					return
				}
				continue
			}
			for _, path := range paths {
				if !yield(cmd.check(ctx, path)) {
					return
				}
			}
		}
	}
}

func (cmd *checkCommand) check(ctx context.Context, path string) checkedFile {
	checked := checkedFile{File: path}
	usesPrevious := slices.ContainsFunc(cmd.rules, rules.Rule.UsesPrevious)
	s, err := checkReader{nodes: cmd.nodes, files: cmd.files}.read(ctx, path, usesPrevious)
	if s.save != nil && s.save.Failure != nil {
		checked.DecoderOutput = s.save.Failure.Output
		cmd.log.complaint(s.save.Failure)
	}
	switch {
	case err != nil:
		checked.Error = explain(err)
	case s.damage != "":
		checked.Damaged, checked.Error = true, s.damage
	case s.save.Tree == nil && len(cmd.rules) > 0:
		checked.Error = explain(unreadableError(s.save))
	case s.save.Tree == nil: // There is no rule to judge.
	case usesPrevious && s.previous == nil:
		cmd.log.line("%s has no previous version, so a comparison with prev() is false", path)
		fallthrough
	default:
		checked.Failures = cmd.judge(path, s.save.Tree, s.previous)
	}
	if checked.Error == "" {
		checked.Unchecked, checked.Error = gapsOf(s.save)
	}
	checked.OK = checked.Error == "" && len(checked.Failures) == 0
	return checked
}

// gapsOf returns what is not decoded of a save. If that may hide a fault, it is a failure.
func gapsOf(s *inspect.Save) (unchecked []string, failure string) {
	const failed = "could not be checked: "
	if s.Decoder != "" && s.Tree != nil {
		return nil, ""
	} else if s.NeedsDecoder() && s.Tree == nil {
		return nil, failed + s.Unreadable()
	}
	for _, gap := range s.Gaps() {
		switch {
		case gap.Usual:
			unchecked = append(unchecked, gap.Cause)
		case s.Locked:
			return nil, failed + gap.Cause + "; " + passwordHint
		default:
			return nil, failed + gap.Cause
		}
	}
	return unchecked, ""
}

func (cmd *checkCommand) judge(path string, save, previous *tree.Node) (failures []brokenRule) {
	for _, rule := range cmd.rules {
		outcome := rule.Judge(save, previous)
		if outcome.ForAll != "" {
			const format = "%s: %s holds because a wildcard means any element, though %s; for every one, write %s"
			cmd.log.line(format, path, rule.Text(), condition.Describe(outcome.Exceptions, 3), outcome.ForAll)
		}
		if !outcome.Holds {
			failures = append(failures, describeFailure(rule, outcome))
		}
	}
	return failures
}

func describeFailure(rule rules.Rule, outcome rules.Outcome) brokenRule {
	broken := brokenRule{Rule: rule.Text(), Place: rule.Place, Message: rule.Text() + " does not hold"}
	if len(outcome.Faults) > 0 {
		broken.Message = explain(errors.Join(outcome.Faults...))
	} else if len(outcome.Values) > 0 {
		broken.Message += ": " + condition.Describe(outcome.Values, shownValues)
	}
	for _, v := range outcome.Values {
		value := checkedValue{Path: v.Path, Present: v.Node != nil}
		value.Value.Node, value.Previous.Node = v.Node, v.Was
		broken.Values = append(broken.Values, value)
	}
	return broken
}

func (cmd *checkCommand) printFile(checked checkedFile) {
	switch {
	case checked.OK && len(checked.Unchecked) > 0:
		gaps := checked.Unchecked[0]
		if more := len(checked.Unchecked) - 1; more > 0 {
			gaps += " (and " + words.Count(more, "more member") + ")"
		}
		cmd.out.line("%s: ok, but not checked in full: %s", checked.File, gaps)
	case checked.OK:
		cmd.out.line("%s: ok", checked.File)
	case checked.Damaged:
		cmd.out.line("%s: damaged: %s", checked.File, checked.Error)
	case strings.HasPrefix(checked.Error, checked.File):
		cmd.out.line("%s", checked.Error)
	case checked.Error != "":
		cmd.out.line("%s: %s", checked.File, checked.Error)
	}
	for _, broken := range checked.Failures {
		if broken.Place != "" {
			broken.Message += " (" + broken.Place + ")"
		}
		cmd.out.line("%s: %s", checked.File, broken.Message)
	}
}
