package store

import (
	"cmp"

	"taskboard/store/config"
	"taskboard/store/task"
)

// An estimate is the most that one of the agent's last measuredRuns has used. Before the first, it is a guess.
const (
	measuredRuns     = 20
	guessedUSD       = 1.0
	guessedTokensIn  = 100_000
	guessedTokensOut = 5_000
)

// Estimate completes the usage of a run that may have spent something, if its program ended without
// the report that it usually gives. It errs high, since a run that had to be ended is seldom a cheap one.
func (r Reader) Estimate(name string, a config.Agent, u task.Usage) (task.Usage, error) {
	reported := u.TokensIn != nil
	if a.ReportsCost() {
		reported = u.CostUSD != nil
	}
	if reported || a.Output == "" {
		return u, nil
	}
	var most task.Usage
	err := r.one(`SELECT max(tokens_in), max(tokens_out), max(cost_usd) FROM (SELECT * FROM runs
		WHERE agent = ? AND NOT estimated AND (tokens_in > 0 OR cost_usd > 0) ORDER BY started DESC, seq DESC LIMIT ?)`,
		args{name, measuredRuns}, &most.TokensIn, &most.TokensOut, &most.CostUSD)
	u.Estimated = true
	u.TokensIn = cmp.Or(u.TokensIn, most.TokensIn, new(int64(guessedTokensIn)))
	u.TokensOut = cmp.Or(u.TokensOut, most.TokensOut, new(int64(guessedTokensOut)))
	if a.ReportsCost() {
		u.CostUSD = cmp.Or(most.CostUSD, new(guessedUSD))
	}
	return u, err
}
