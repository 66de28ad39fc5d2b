package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

func text(name, usage string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Aliases: aliases}
}

// texts is a flag that may be repeated.
func texts(name, usage string) cli.Flag {
	return repeated{&cli.StringSliceFlag{Name: name, Usage: usage, KeepSpace: true}}
}

// repeated only shortens the flag's line in the help.
type repeated struct{ *cli.StringSliceFlag }

func (f repeated) String() string {
	return text(f.Name, f.Usage+" (repeatable)").String()
}

// choice is a flag whose help lists its values, and whose completion offers them. Its command checks the one given.
type choice struct {
	*cli.StringFlag
	values []string
}

func oneOf(name, usage string, values ...string) cli.Flag {
	return choice{&cli.StringFlag{Name: name, Usage: usage + ": " + task.Either(values)}, values}
}

func toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
}

// count is a flag for a number that is not negative.
func count(name string, value uint, usage string) cli.Flag {
	return &cli.UintFlag{Name: name, Value: value, Usage: usage}
}

func dashes(name string) string { return "--"[:min(len(name), 2)] + name }

func pageFlags() []cli.Flag {
	return []cli.Flag{count("limit", 50, "show at most `N` rows; 0 shows all"), count("offset", 0, "skip the first `N` rows")}
}

func (c *call) page() api.Paging {
	return api.Paging{Limit: int(c.Uint("limit")), Offset: int(c.Uint("offset"))}
}

// given is a flag's value, or nil if it is left out. An empty value, as from an unset variable, is not the same.
func (c *call) given(name string) *string {
	if !c.IsSet(name) {
		return nil
	}
	return new(c.String(name))
}

// givenCount is a count in the same way.
func (c *call) givenCount(name string) *int {
	if !c.IsSet(name) {
		return nil
	}
	return new(int(c.Uint(name)))
}

// optionalID is the argument [ID] in the same way.
func (c *call) optionalID() *string {
	if c.NArg() == 0 {
		return nil
	}
	return new(c.arg(0))
}

// duration reads a flag such as 30m or 2d. It is 0 if the flag is empty.
func (c *call) duration(name string) (d api.Duration, _ error) {
	value := c.String(name)
	if value == "" || value[0] == '0' && strings.Trim(value, "0smhdw") == "" {
		return 0, nil
	}
	if err := d.UnmarshalText([]byte(value)); err != nil {
		return 0, task.Invalid("--%s: %v", name, err)
	}
	return d, nil
}

// positive is duration for a flag that, if it is given, cannot be zero.
func (c *call) positive(name, example string) (api.Duration, error) {
	d, err := c.duration(name)
	if err == nil && d == 0 && c.IsSet(name) {
		err = task.Invalid("--%s must be longer than zero, such as %s", name, example)
	}
	return d, err
}

// values gives what a repeated flag holds, split at commas too.
func (c *call) values(name string) (values []string) {
	for _, given := range c.StringSlice(name) {
		for value := range strings.SplitSeq(given, ",") {
			values = append(values, strings.TrimSpace(value))
		}
	}
	return values
}
