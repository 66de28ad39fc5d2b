package git

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
)

func TestResumedHashesAreThoseOfWholeTrees(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var tree folderTree
	for _, size := range []int{0, 40, 16 << 10, 16<<10 + 1, 64 << 10, 100_000, 0} {
		data := make([]byte, size)
		for round := range 40 {
			data = slices.Clone(data)
			for range min(size, round%3) {
				data[random.IntN(size)]++
			}
			tree = tree.next(data)
			if tree.hash != plumbing.ComputeHash(plumbing.TreeObject, data) {
				t.Fatalf("size %d, round %d: a wrong hash", size, round)
			}
		}
	}
}
