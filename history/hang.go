package history

// Hang is what could be seen of a lock that was stuck when its play ended. No verdict
// depends on it. Its texts are bounded, and have their secrets blanked.
type Hang struct {
	// Stuck are the clients that were still acquiring or releasing.
	Stuck      []string `json:"stuck"`
	Prefix     string   `json:"prefix"`
	Servers    []Store  `json:"servers,omitempty"`
	Goroutines []Stack  `json:"goroutines,omitempty"`
	// Notes say what could not be read, or is left out.
	Notes []string `json:"notes,omitempty"`
}

// Store is what some nodes hold alike under a prefix.
type Store struct {
	Nodes   []string `json:"nodes"`
	Entries []Entry  `json:"entries"`
	// More says that these are only the first.
	More bool `json:"more,omitempty"`
}

// Entry is a key, a node or a row.
type Entry struct {
	Name string `json:"name"`
	// About is such as "ephemeral" or "list of 3".
	About string `json:"about,omitempty"`
	Value string `json:"value,omitempty"`
	TTLNS int64  `json:"ttl_ns,omitempty"`
	// Session is the one that it ends with. Client opened that, if it is known who did,
	// and Replaced says that it has opened another since.
	Session  string `json:"session,omitempty"`
	Client   string `json:"client,omitempty"`
	Replaced bool   `json:"replaced,omitempty"`
}

// Stack is where goroutines of some clients wait.
type Stack struct {
	Clients []string `json:"clients"`
	// Call says that they are in a call of the lock, and not working in the background.
	Call bool `json:"call,omitempty"`
	// Frames are those of the lock and its libraries, the innermost first.
	Frames []string `json:"frames"`
}
