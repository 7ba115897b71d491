package history

import "fmt"

// usage is which of the fields that may be left out a log's acquires and releases
// have had. A wrong name for one would otherwise change the verdict unseen.
type usage struct {
	has     [len(fieldNames)]bool
	keyless bool
}

func (u *usage) note(e *Event) {
	if e.Op != Acquire && e.Op != Release {
		return
	}
	u.keyless = u.keyless || e.Key == ""
	u.has[keyField] = u.has[keyField] || e.Key != ""
	u.has[tokenField] = u.has[tokenField] || e.Token != 0
	u.has[modeField] = u.has[modeField] || e.Mode != 0
}

// checkKeys refuses a host or a line that has lost its key, and would overlap nobody.
func (u *usage) checkKeys(g *grammar) error {
	if u.keyless && u.has[keyField] {
		return fmt.Errorf("some acquires and releases have a %s and some have none, so their lock is unknown; %s",
			g.label(keyField), renaming(keyField))
	}
	return nil
}

// checkRenamed is for the end of the history.
func (u *usage) checkRenamed(g *grammar) error {
	for _, f := range []field{keyField, tokenField, modeField} {
		if g.renamed[f] && !u.has[f] {
			return fmt.Errorf("no acquire or release has a %s in %s: correct --field %[1]s=, or leave it out",
				fieldNames[f], g.label(f))
		}
	}
	return nil
}
