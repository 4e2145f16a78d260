package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/evoae/evoae/internal/atomicfile"
)

// A ticket ties an unfinished study's folder to the cluster. It is the ID of the workflow,
// and names the study's part of the store. So, as in a local study, one folder continues
// its runs and another folder shares none of them.
type ticket string

var validTicket = regexp.MustCompile(`^evoae-[a-z0-9]{1,64}$`)

func ticketPath(dir string) string { return filepath.Join(dir, "cluster-id.txt") }

// readTicket returns "" if the folder has none.
func readTicket(dir string) (ticket, error) {
	text, err := os.ReadFile(ticketPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	word := strings.TrimSpace(string(text))
	if err == nil && !validTicket.MatchString(word) {
		err = fmt.Errorf("%s does not hold the ID of a study: delete it to submit the study anew", ticketPath(dir))
	}
	return ticket(word), err
}

func newTicket(dir string) (ticket, error) {
	word := "evoae-" + strings.ToLower(rand.Text()[:16])
	return ticket(word), atomicfile.WriteFile(ticketPath(dir), []byte(word+"\n"))
}

// The store's layout. Each prefix is followed by an object's checksum.
const dataPrefix = "data/"

func (t ticket) prefix() string                { return "studies/" + string(t) + "/" }
func (t ticket) jobs() string                  { return t.prefix() + "jobs/" }
func (t ticket) runs() string                  { return t.prefix() + "runs/" }
func (t ticket) model(run string) string       { return t.runs() + run + "/model-" }
func (t ticket) result(run string) string      { return t.runs() + run + "/result-" }
func (t ticket) checkpoints(run string) string { return t.runs() + run + "/checkpoint-" }
