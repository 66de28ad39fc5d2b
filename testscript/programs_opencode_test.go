package testscript

import "testing"

func TestRealOpencode(t *testing.T) { realOpencode().behaves(t) }

func realOpencode() realProgram {
	return realProgram{
		name: "opencode",
		wire: anthropicWire(func(t turn) (string, fields) {
			switch {
			case t.shell != "":
				return "bash", fields{"command": t.shell, "description": "A command"}
			case t.write != "":
				return "write", fields{"filePath": t.write, "content": t.content}
			case t.board != "":
				return "taskboard_" + t.board, t.input
			}
			return "", nil
		}),
		settings: func(home world, url string) []string {
			home.write(".config/opencode/opencode.json", encoded(fields{
				"model":    "anthropic/claude-sonnet-4-5",
				"provider": fields{"anthropic": fields{"options": fields{"baseURL": url + "/v1"}}},
			}))
			return []string{"ANTHROPIC_API_KEY=" + madeUpKey, "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1"}
		},
		answerUSD: sonnetAnswerUSD,
		forbidden: "git init forbidden", denial: "bash: git init forbidden",
	}
}
