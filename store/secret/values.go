package secret

import "strings"

// ValuesIn gives those of the masker's secrets that stand in text. Unlike Mask
// it passes over the password of an unknown URL, as code has in its examples.
func (m Masker) ValuesIn(text string) (found []string) {
	for _, value := range m.values {
		if strings.Contains(text, value) {
			found = append(found, value)
		}
	}
	return found
}
