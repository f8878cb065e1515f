package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// passwordsIn finds the secrets that are known by their context: in an address, a header or a connection string.
func passwordsIn(text string) []span {
	found := urlPasswordsIn(text)
	for _, p := range passwordContexts {
		found = append(found, p.find(text)...)
	}
	return found
}

func urlPasswordsIn(text string) (found []span) {
	for _, slashes := range []string{"://", `:\/\/`} { // some JSON escapes them
		for at := 0; ; {
			i := strings.Index(text[at:], slashes)
			if i < 0 {
				break
			}
			at += i + len(slashes)
			if password, ok := urlPassword(text[at:]); ok {
				found = append(found, span{at + password.from, at + password.to})
			}
		}
	}
	return found
}

const maxUserInfo = 2048 // bytes

var (
	// port matches what follows a host's colon, where an "@" comes only in the path or the query.
	port = lazyRegexp(`^(\d*|(?i:\w*port\w*)|\$\w+|[^/]*[}>)]|%\w)[/?#]|^\d+[,;|)\]]`)
	// placeholder matches what stands where a password will be.
	placeholder = lazyRegexp(`^(\$[A-Z_][A-Z0-9_]*|\$[A-Za-z_]+|\$\d|\{.*\}|<.*>|\[.*\]|%\w|%\(\w+\)s|%\w+%|` +
		`[*xX.…]+|[A-Z_]+_[A-Z_]+|` +
		`(?i:(your|my|the)?[-_]?(pass|passwd|password|pwd|pw|secret|token|key|api[-_]?key|credentials?)([-_]?here)?))$` +
		`|\$[{(]|\{\{|#\{|\[masked:[0-9a-f]{8}\]$`)
)

func isPlaceholder(value string) bool { return value == "" || placeholder().MatchString(value) }

// urlPassword finds the password, or the token in a user's place, in the text that follows "://".
func urlPassword(text string) (span, bool) {
	text = text[:min(len(text), maxUserInfo)]
	ends := func(r rune) bool { return r <= ' ' || r == utf8.RuneError || strings.ContainsRune("\"'`\\", r) }
	if end := strings.IndexFunc(text, ends); end >= 0 {
		text = text[:end]
	}
	end := strings.IndexByte(text, '@')
	if end < 0 {
		return span{}, false
	}
	// A password may hold an "@" of its own, so the host follows the last one before the path.
	host := text[end:]
	if path := strings.IndexAny(host, "/?,;"); path >= 0 {
		host = host[:path]
	}
	end += strings.LastIndexByte(host, '@')
	user, password, _ := strings.Cut(text[:end], ":")
	switch {
	case strings.ContainsAny(user, "/?#[") || strings.HasPrefix(text[end:], "@sha256:"):
		return span{}, false // a path, an IPv6 address, or an image with its tag
	case strings.Contains(user, "${") && !strings.Contains(user, "}"): // the colon is that of ${USER:-default}
		return span{}, false
	case password == "" || password == "x-oauth-basic": // then the user may be a token
		return span{0, len(user)}, isToken(user)
	case port().MatchString(password) || password == user || isPlaceholder(password):
		return span{}, false
	}
	return span{len(user) + 1, end}, true
}

// isToken tells a token from the name of a user.
func isToken(user string) bool {
	long := len(user) >= 20 && hasDigit(user) && !strings.ContainsAny(user, ".@%")
	return !isPlaceholder(user) && (long || len(user) >= minKnown && looksRandom(user))
}

// passwordContext is a kind of text in which a secret has a fixed position.
type passwordContext struct {
	hints   []string          // the pattern is slow, so it runs only on text that holds one of these
	pattern lazyPattern       // its one group is the secret
	fits    func(string) bool // a further test, where examples or code are common; may be nil
}

// Hints leave out the first letter of a word, as in "assword", to match it with or without a capital.

// connectionPart is the name of a part of a connection string, other than the password.
const connectionPart = `(?:server|source|host|database|catalog|id|uid|user|name|endpoint)`

var passwordContexts = []passwordContext{
	{
		hints: []string{"uthorization", "UTHORIZATION"},
		pattern: lazyRegexp(`(?i)authorization["']?\s?[:=] *["']?(?:basic|bearer|token) +` +
			`([\w+/=.~-]{8,})(?:$|[^\w+/=.~(-])`),
	},
	{
		hints: []string{"extraheader", "extraHeader", "EXTRAHEADER"},
		pattern: lazyRegexp(`(?i)extraheader(?: *= *| +)["']?[\w-]*(?:token|key|secret|auth|cookie)[\w-]*: *` +
			`(?:\w+ +)?([^\s"']+)`),
	},
	{ // ADO.NET, ODBC, JDBC and queries
		hints: []string{
			"assword=", "assword =", "PASSWORD=", "Pwd=", "PWD=", "pwd=", "AccountKey=", "AccessKey=", "_token=",
		},
		pattern: lazyRegexp(`(?i)(?:` + connectionPart + `=[^;\n"']*; ?|(?:://|jdbc:)[^\s"']*[?&;])` +
			`(?:password|pwd|accountkey|sharedaccesskey|(?:access|private)_token)(?:=| = )([^\s;&"'<]+)`),
	},
	{ // libpq
		hints:   []string{" password="},
		pattern: lazyRegexp(`\b(?:host|dbname|user|port)=[^\s,]+ password=([^\s,"')]+)`),
	},
	{ // a connection string that has the password first
		hints:   []string{"assword="},
		pattern: lazyRegexp(`(?i)\bpassword=([^\s;,&"'<]+)(?:;(?:\w+ )?` + connectionPart + `| host| dbname)=`),
	},
	{ // Redis in .NET
		hints:   []string{",password="},
		pattern: lazyRegexp(`:\d+,(?:\w+=\w+,)*password=([^\s,"']+)`),
	},
	{ // Go's MySQL driver
		hints:   []string{"@tcp(", "@unix("},
		pattern: lazyRegexp(`\w:([^\s:"'/]+)@(?:tcp|unix)\(`),
	},
	{
		hints:   []string{"jdbc:oracle:"},
		pattern: lazyRegexp(`jdbc:oracle:\w+:\w+/([^\s@"']+)@`),
	},
	{ // a proxy, which needs no scheme
		hints:   []string{"proxy=", "proxy =", "PROXY="},
		pattern: lazyRegexp(`(?i)proxy ?= ?["']?[\w.-]+:([^\s/"']+)@`),
	},
	{ // git's settings, as it lists them and as it saves them
		hints:   []string{"smtppass", "smtpPass"},
		pattern: lazyRegexp(`(?m)(?:\.smtppass=|\bsmtp[pP]ass = )([^\s.(;]+)\r?$`),
	},
	{
		hints:   []string{"helper"},
		pattern: lazyRegexp(`helper ?= ?"?!.*\bpassword=([^\s;"'\\]+)`),
	},
	{ // a key in a query
		hints:   []string{"key=", "Key=", "token=", "secret=", "sig="},
		pattern: lazyRegexp(`(?i)://[^\s"']*?[?&](?:api[-_]?key|token|(?:client_)?secret|sig)=([\w%+/=.~-]+)`),
		fits:    isToken,
	},
	{ // a variable in a compose file, a workflow or a script, which often repeats the password of an address
		hints: []string{"PASSW", "_PASS", "SECRET"}, // not "PASS", which is all over the output of tests
		pattern: lazyRegexp(`(?m)\b[A-Z_]*(?:PASSWORD|PASSWD|_PASS|SECRET|SECRET_KEY)(?:=|: )["']?` +
			`([^\s"'$(/.][^\s"'(,;]*)["']?\r?$`),
		fits: hasLettersAndDigits,
	},
}

func (p passwordContext) find(text string) (found []span) {
	if !slices.ContainsFunc(p.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
		return nil
	}
	for _, match := range p.pattern().FindAllStringSubmatchIndex(text, -1) {
		value := span{match[2], match[3]}
		alreadyMasked := strings.HasSuffix(text[:value.from], maskPrefix)
		if alreadyMasked || isPlaceholder(value.of(text)) || isSchemeWord(value.of(text)) {
			continue
		}
		if p.fits == nil || p.fits(value.of(text)) {
			found = append(found, value)
		}
	}
	return found
}

// isSchemeWord recognises the word before the credentials in a header. By itself it is no secret.
func isSchemeWord(value string) bool {
	return slices.Contains([]string{"basic", "bearer", "authentication"}, strings.ToLower(value))
}
