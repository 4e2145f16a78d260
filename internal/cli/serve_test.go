//go:build unix

package cli

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/evoae/evoae/internal/must"
)

func TestServeAnswersAsTheCommandsDo(t *testing.T) {
	f := newFolder(t)
	row := `{"heat": 99, "pressure": 30, "flow": null, "speed": 900, "power": 5}`
	f.write("rows.csv", sensorTable(80, 1, 0))
	f.write("row.jsonl", row)
	f.must(f.evoae("train rows.csv -o m --label state --code 2 --method adam --generations 5").Run())
	refused := f.evoae("serve m --address :0")
	refused.Env = append(refused.Environ(), tokenVariable+"=")
	f.wantExit(refused, refused.Run(), exitUsage)

	server := f.evoae("serve m --explain --address 127.0.0.1:0")
	server.Env, server.Stderr = append(server.Environ(), tokenVariable+"=sesame"), nil
	messages := must.Get(server.StderrPipe())(t)
	f.must(server.Start())
	_, address, _ := strings.Cut(strings.TrimSpace(must.Get(bufio.NewReader(messages).ReadString('\n'))(t)), " on ")
	for _, command := range []string{"score --explain", "encode", "predict", "fill", "reconstruct"} {
		request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/"+strings.Fields(command)[0], strings.NewReader(row)))(t)
		request.Header.Set("Authorization", "Bearer sesame")
		response, err := http.DefaultClient.Do(request)
		f.must(err)
		got, want := must.Get(io.ReadAll(response.Body))(t), must.Get(f.evoae(command+" m row.jsonl --format jsonl").Output())(t)
		if f.must(response.Body.Close()); string(got) != string(want) {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
	f.must(server.Process.Signal(syscall.SIGTERM))
	f.wantExit(server, server.Wait(), exitSuccess)
}
