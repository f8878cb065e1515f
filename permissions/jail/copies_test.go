package jail

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCopiesAndKinOfSecretFilesAreSecret(t *testing.T) {
	dir := t.TempDir()
	secret := ".env~|#.env#|.#.env|.env-prod|.env_local|.env.swp|..env.swp|.env.~2~|.env copy|prod.env.bak|.envrc.local|.dev.vars|" +
		".dev.vars.staging|terraform.tfstate.backup|terraform.tfstate.1700000000.backup|terraform.tfvars|a.auto.tfvars.json|kubeconfig|" +
		"prod.kubeconfig|kubeconfig.old|id_rsa.bak|id_rsa_work|id_ed25519-2024-01-31|.id_rsa.swp|.secrets.yaml.swp|tls.key.orig|tls.key.1|" +
		"secrets copy 2.json|credentials (1).json|secrets.old.yaml|.netrc.bak|.git-credentials~|.aws.old/config|.npmrc.save|" +
		".config/git/credentials|.config/git/credentials.bak|.git/credentials|cert.p12.bak|.env.gz|kubeconfig-prod|kubeconfig_dev.yaml|" +
		"eu-kubeconfig.yaml|secrets.prod.yaml|service-account-staging.json|id_ed25519.txt|.secrets|privkey.pem|public-site-key.pem"
	for name := range strings.SplitSeq(secret, "|") {
		if !looksSecret(filepath.Join(dir, name)) {
			t.Errorf("%s is open", name)
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, "pkg", "kubeconfig"), 0o755); err != nil {
		t.Fatal(err)
	}
	open := ".env.example|.env.example~|.env-sample|.env.example.bak|example.env|terraform.tfvars.example|id_rsa.pub|id_rsa.pub.bak|" +
		"env.go|.env.d.ts|.environment|kubeconfig.go|kubeconfig_test.go|pkg/kubeconfig|pkg/kubeconfig/load.go|id_rsa_parser.rs|main.go~|" +
		"main.tf|notes.bak|backup|key.go.orig|.config/git/config|credentials|~|#|.swp|2024|secrets.go|.env.sample.local|" +
		".env.schema|secrets.example.yaml|secrets-store.yaml|config.prod.yaml|requirements-dev.txt|public_key.pem|jwt-pubkey.pem"
	for name := range strings.SplitSeq(open, "|") {
		if looksSecret(filepath.Join(dir, name)) {
			t.Errorf("%s is closed", name)
		}
	}
}

func TestTheCredentialFilesOfCommonToolsAreSecret(t *testing.T) {
	dir := t.TempDir()
	secret := "admin.conf super-admin.conf admin.conf.bak auth.json .codex/auth.json local.settings.json .flaskenv " +
		"env.bak env.old env-backup env.local .envbackup .env2 .envprod .env2.bak prod.env"
	for name := range strings.FieldsSeq(secret) {
		if !HasSecretName(filepath.Join(dir, name)) {
			t.Errorf("%s is open", name)
		}
	}
	for _, folder := range []string{"env", "env.bak", "env-dev"} {
		if err := os.MkdirAll(filepath.Join(dir, "py", folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	open := "go.env env py/env py/env.bak py/env-dev env.go env.d.ts env.sh .envoy .environment .env2.example " +
		"auth.go oauth.json auth.json.example settings.json nginx.conf locales/en/auth.json"
	for name := range strings.FieldsSeq(open) {
		if HasSecretName(filepath.Join(dir, name)) {
			t.Errorf("%s is closed", name)
		}
	}
}

func TestAPackageManagersSettingsAreSecretUnlessTheyHoldNoLogin(t *testing.T) {
	for _, c := range []struct {
		name, content string
		secret        bool
	}{
		{".npmrc", "save-exact=true\n", false},
		{".npmrc", "//example.test/:_authToken=fig\n", true},
		{".npmrc", "\xff\xfe_\x00a\x00u\x00t\x00h\x00=\x00f\x00", true}, // UTF-16, as PowerShell writes it
		{".yarnrc.yml", "nodeLinker: node-modules\nnpmAlwaysAuth: true\n", false},
		{".yarnrc.yml", "npmAuthToken: fig\n", true},
		{".yarnrc.yml", "npmScopes:\n  a:\n    npmAuthIdent: me:fig\n", true},
		{".yarnrc.yml", "httpProxy: http://me:fig@proxy\n", true},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := HasSecretName(path); got != c.secret {
			t.Errorf("%s with %q: secret is %v", c.name, c.content, got)
		}
	}
}
