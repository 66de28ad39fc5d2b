package agent_test

import (
	"os"
	"strings"
	"testing"

	"taskboard/scan/agent"
)

func TestUsageSoFarIsTheLastWholeReport(t *testing.T) {
	const reports = `{"seq":1,"kind":"usage","usage":{"cost_usd":1}}` + "\n" + `{"seq":2,"kind":"usage","usage":{"cost_usd":2}}` + "\n"
	for name, rest := range map[string]string{
		"at the end":         "",
		"half a line":        `{"seq":3,"kind":"usage","usage":{"cost_usd":3`,
		"far from the end":   `{"seq":3,"kind":"text","text":"` + strings.Repeat("x", 100_000) + `"}` + "\n",
		"a text that quotes": `{"seq":3,"kind":"text","text":"{\"kind\":\"usage\",\"usage\":{\"cost_usd\":9}}"}` + "\n",
	} {
		path := t.TempDir() + "/log"
		if err := os.WriteFile(path, []byte(reports+rest), 0o600); err != nil {
			t.Fatal(err)
		}
		if cost := agent.UsageSoFar(path).CostUSD; cost == nil || *cost != 2 {
			t.Errorf("%s: the cost is %v", name, cost)
		}
	}
}
