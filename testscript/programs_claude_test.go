package testscript

import "testing"

func TestRealClaude(t *testing.T) { realClaude().behaves(t) }

// realClaude is logged in as by a subscription, whose limits have an end.
func realClaude() realProgram {
	return realProgram{
		name: "claude",
		wire: anthropicWire(func(t turn) (string, fields) {
			switch {
			case t.shell != "":
				return "Bash", fields{"command": t.shell}
			case t.write != "":
				return "Write", fields{"file_path": t.write, "content": t.content}
			case t.board != "":
				return "mcp__taskboard__" + t.board, t.input
			}
			return "", nil
		}),
		settings: func(_ world, url string) []string {
			return []string{"ANTHROPIC_BASE_URL=" + url, "CLAUDE_CODE_OAUTH_TOKEN=" + madeUpKey, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
		},
		args:      []string{"--model", "claude-sonnet-4-5"},
		answerUSD: sonnetAnswerUSD,
		forbidden: "git init forbidden", denial: "Bash: git init forbidden",
		withKey:    []string{"CLAUDE_CODE_OAUTH_TOKEN=", "ANTHROPIC_API_KEY=" + madeUpKey},
		tellsReset: true,
	}
}

// sonnetAnswerUSD is an answer at $3, $0.30 and $15 for a million tokens in, cached and out.
const sonnetAnswerUSD = ((answerTokensIn-answerTokensCached)*3 + answerTokensCached*0.3 + answerTokensOut*15) / 1e6
