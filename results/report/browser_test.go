package report

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"lockbench/checker"
)

// inspector loads the report at the width of a phone, and says what it sees.
const inspector = `<iframe src="report.html" width="360" height="640" onload="
	const page = this.contentDocument, root = page.documentElement;
	page.querySelectorAll('details').forEach(d => d.open = true);
	const drawn = selector => [...page.querySelectorAll(selector)].some(e => e.getBoundingClientRect().width > 20);
	document.title = [
		root.scrollWidth <= root.clientWidth ? 'fits' : 'overflows',
		page.querySelector('#odd, script, link, img') ? 'markup' : 'text',
		page.body.innerText.includes('<i id=odd>') ? 'shown' : 'hidden',
		drawn('.plot .line') && drawn('.lane .hold') && drawn('.column') ? 'drawn' : 'blank',
		getComputedStyle(page.body).backgroundColor,
	].join(' ')"></iframe>`

func TestThePageInABrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a browser")
	}
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not installed")
	}
	if err != nil {
		t.Fatal(err)
	}
	dir, s := run(t, odd, checker.Fail, checker.Pass)
	written(t, dir, s, HTMLFile)
	outer := filepath.Join(dir, "inspector.html")
	if err := os.WriteFile(outer, []byte(inspector), 0o600); err != nil {
		t.Fatal(err)
	}
	for scheme, background := range map[string]string{"0": "rgb(17, 21, 26)", "1": "rgb(255, 255, 255)"} {
		dom, err := exec.CommandContext(t.Context(), browser, "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir="+t.TempDir(),
			"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--allow-file-access-from-files",
			"--blink-settings=preferredColorScheme="+scheme, "--dump-dom", "file://"+outer).Output()
		if err != nil {
			t.Fatal(err)
		}
		got := regexp.MustCompile(`<title>.*</title>`).Find(dom)
		if want := "<title>fits text shown drawn " + background + "</title>"; string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
