package advice_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"taskboard/scan/advice"
	"taskboard/store/task"
)

func inspect(t *testing.T, path string, visit func(ast.Node)) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		visit(node)
	}
}

func TestEveryMeansHasWords(t *testing.T) {
	found := 0
	inspect(t, "../../store/task/remedy.go", func(node ast.Node) {
		constant, ok := node.(*ast.ValueSpec)
		if !ok {
			return
		}
		found++
		means := task.Means(strings.Trim(constant.Values[0].(*ast.BasicLit).Value, `"`))
		if advice.Shell(task.Remedy{Means: means}) == "" {
			t.Errorf("%s has no words", means)
		}
	})
	if found == 0 {
		t.Error("no means were found")
	}
}

func TestTheModelAndTheOperationsNameNoCommand(t *testing.T) {
	command := regexp.MustCompile("`taskboard | --[a-z]| -m\\b")
	for _, folder := range []string{"store", "store/task", "store/board"} {
		paths, _ := filepath.Glob("../../" + folder + "/*.go")
		if paths == nil {
			t.Fatalf("%s has no files", folder)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			inspect(t, path, func(node ast.Node) {
				if text, ok := node.(*ast.BasicLit); ok && command.MatchString(text.Value) {
					t.Errorf("%s says %s; give a task.Remedy instead", path, text.Value)
				}
			})
		}
	}
}
