//go:build unix

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

const apiKey = "KeyOfThisNamespace"

// guardTemporal returns the address of a gate that demands TLS, a client's certificate and
// the API key. The development server knows none of them.
func (l *lab) guardTemporal() string {
	var plain http.Protocols
	plain.SetUnencryptedHTTP2(true)
	quiet := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: l.address})
	proxy.Transport, proxy.ErrorLog = &http.Transport{Protocols: &plain}, quiet
	gate := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	gate.EnableHTTP2, gate.TLS, gate.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, quiet
	gate.StartTLS()
	l.Cleanup(gate.Close)
	key, err := x509.MarshalPKCS8PrivateKey(gate.TLS.Certificates[0].PrivateKey)
	l.must(err)
	l.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	l.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gate.Certificate().Raw})))
	return gate.Listener.Addr().String()
}

func (l *lab) wantNoTraceOf(secret, id string) {
	for _, log := range l.glob("*.log") {
		if strings.Contains(l.read(log), secret) {
			l.Errorf("a log holds %s:\n%s", secret, l.read(log))
		}
	}
	if history := fmt.Sprint(l.histories(id)); strings.Contains(history, secret) || !strings.Contains(history, "/result-") {
		l.Errorf("the history should name results, and not %s:\n%s", secret, history)
	}
}

func TestTLSAndAPIKeysAsTemporalsToolsTakeThem(t *testing.T) {
	l := newLab(t, mixed)
	open := l.address
	l.address = l.guardTemporal()
	const certificates = " --tls-ca-path cert.pem --tls-cert-path cert.pem --tls-key-path key.pem"
	for _, flags := range []string{"", certificates, "--api-key " + apiKey, "--tls-ca-path cert.pem --api-key " + apiKey} {
		l.cluster("worker "+flags).wantExit(1, "cannot connect to Temporal")
	}
	l.cluster("worker --api-key " + apiKey + certificates).await("waiting for runs")

	l.write("temporal.toml", "[profile.guarded.tls]\nserver_ca_cert_path = 'cert.pem'\nclient_cert_path = 'cert.pem'\nclient_key_path = 'key.pem'\n")
	l.env = []string{"TEMPORAL_CONFIG_FILE=temporal.toml", "TEMPORAL_API_KEY=" + apiKey}
	id := l.cluster("study s.toml -o there --profile guarded").wantExit(0).studyID()

	l.write("temporal.toml", "[profile.default]\napi_key = "+apiKey+"\n")
	l.cluster("worker").wantExit(1, "cannot read Temporal's settings", "line 2")

	l.address = open
	l.wantNoTraceOf(apiKey, id)
	l.wantNoTraceOf(strings.Split(l.read("key.pem"), "\n")[1], id)
}
