package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// arranged is a command line: the command's names, and then its flags and arguments.
type arranged struct {
	names, rest []string
	json, help  bool
}

// arrange puts a command line in the only order that the parser reads whole:
// the command's names, its flags, then its arguments. It also finds out
// whether JSON is wanted, which an error in the line must not hide.
func arrange(app *cli.App, line []string) (_ arranged, err error) {
	var names, flags, args []string
	var wantsJSON bool
	known, family, help := append(globalFlags(), cli.VersionFlag), app.Commands, false
	for i := 0; i < len(line); i++ {
		word := line[i]
		switch {
		case word == "--":
			args, i = append(args, line[i+1:]...), len(line)
		case word == "-h" || word == "--help" || word == "help" && names == nil:
			help = true
		case len(word) > 1 && word[0] == '-':
			name, value, inline := strings.Cut(strings.TrimLeft(word, "-"), "=")
			at := slices.IndexFunc(known, func(f cli.Flag) bool { return slices.Contains(f.Names(), name) })
			if at < 0 {
				err = cmp.Or[error](err, task.Invalid("unknown flag %s%s; text that starts with a hyphen goes after `--`", task.OneLine(word, 40), guess(cli.SuggestFlag(known, name, true), name)))
				continue
			}
			switch {
			case inline:
			case !known[at].(cli.DocGenerationFlag).TakesValue():
				value = "true"
			case i+1 < len(line):
				value, i = line[i+1], i+1
			default:
				err = task.Invalid("%s needs a value", word)
			}
			value, bad := parsable(known[at], value)
			flags, err = append(flags, dashes(name)+"="+value), cmp.Or(err, bad)
			wantsJSON = wantsJSON || name == "json" && value == "true"
		case family != nil:
			at := slices.IndexFunc(family, func(c *cli.Command) bool { return c.Name == word })
			if at < 0 {
				return arranged{json: wantsJSON || slices.Contains(line, "--json")}, unknownCommand(word, names, family)
			}
			names, known, family = append(names, word), family[at].Flags, family[at].Subcommands
		default:
			args = append(args, word)
		}
	}
	switch {
	case help:
		return arranged{names: names, help: true}, nil
	case err == nil && family != nil && names != nil:
		err = task.Invalid("`taskboard %[1]s` needs one of its commands; see `taskboard %[1]s --help`", names[0])
	case err == nil && names == nil && args != nil:
		err = task.Invalid("a command is needed before `--`; see `taskboard --help`")
	}
	return arranged{names: names, rest: slices.Concat(flags, []string{"--"}, args), json: wantsJSON}, err
}

// unknownCommand refuses a word that names none of the family of the command with these names.
func unknownCommand(word string, names []string, family []*cli.Command) error {
	visible := slices.DeleteFunc(slices.Clone(family), func(c *cli.Command) bool { return c.Hidden })
	_, suggestion, _ := strings.Cut(cli.SuggestCommand(visible, word), `"`)
	suggestion, _, _ = strings.Cut(suggestion, `"`)
	hint, meant := guess(suggestion, word), otherToolsWords()[word]
	if meant != "" && names == nil {
		hint = " (did you mean `taskboard " + meant + "`?)"
	}
	return task.Invalid("unknown command %q%s; see `%s --help`", word, hint, strings.Join(append([]string{"taskboard"}, names...), " "))
}

// parsable gives a flag's value as the parser takes it, whose own errors name no cause.
func parsable(f cli.Flag, value string) (string, error) {
	name := dashes(f.Names()[0])
	switch f.(type) {
	case *cli.BoolFlag:
		on, ok := taskfile.ParseSwitch(value)
		if !ok {
			return "", task.Invalid("%s cannot be %q; give true or false, or yes or no", name, task.OneLine(value, 40))
		}
		return strconv.FormatBool(on), nil
	case *cli.UintFlag:
		n, err := strconv.Atoi(value)
		if err != nil || n < 0 || n > 1e9 {
			return "", task.Invalid("%s cannot be %q; give a whole number from 0 to 1000000000", name, task.OneLine(value, 40))
		}
		return strconv.Itoa(n), nil
	}
	return value, nil
}

// guess words the parser's suggestion, if that starts like what was typed.
func guess(suggestion, typed string) string {
	if name := strings.TrimLeft(suggestion, "-"); name == "" || typed == "" || name[0] != typed[0] {
		return ""
	}
	return " (did you mean " + suggestion + "?)"
}

// otherToolsWords gives the command for words that people bring from elsewhere.
func otherToolsWords() map[string]string {
	return map[string]string{
		"add": "create TITLE", "new": "create TITLE", "edit": "update ID", "close": "done ID", "ls": "list", "search": "list TEXT",
		"cancel": "update ID --status canceled", "delete": "update ID --status canceled", "version": "--version",
	}
}
