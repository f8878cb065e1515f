package memory

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/awake"
)

//go:embed consolidate.md
var instructions string

const (
	maxPiece  = 48 << 10 // bytes of transcript in a request
	maxImages = 4        // in a request
	maxFacts  = 8        // from a request
	maxReply  = 16 << 10 // bytes
	maxTries  = 3        // of a piece, after which it is passed over

	retryAfter   = 10 * time.Minute
	modelTimeout = 5 * time.Minute
)

// minPiece is the bytes below which a piece that overflows the model's window is not halved again.
const minPiece = 2 << 10

// part consolidates what is new of a part, a piece at a time.
func (s *sweep) part(ctx context.Context, st Store, p part) error {
	for {
		var through, tries int
		var tried int64
		err := st.read(ctx, func(t *tx) {
			const query = "SELECT through, tries, tried FROM parts WHERE session = ?"
			t.each(query, []any{p.session}, []any{&through, &tries, &tried}, nil)
		})
		if err != nil {
			return err
		}
		p.entries = slices.DeleteFunc(p.entries, func(e entry) bool { return e.seq <= through })
		if len(p.entries) == 0 {
			return nil
		}
		if s.mustWait(p, time.Unix(tried, 0)) {
			return errLater
		}
		if err := s.piece(ctx, st, p, tries); err != nil {
			return err
		}
	}
}

// mustWait keeps a sweep that nobody asked for from costing much, and from holding up a turn.
func (s *sweep) mustWait(p part, lastTry time.Time) bool {
	if !s.background {
		return false
	}
	return s.Requests >= maxRequests || time.Since(lastTry) < retryAfter || s.Local(p.model) && s.busy()
}

// pieceLimits is what a model can take in one request.
type pieceLimits struct {
	bytes  int
	vision bool
}

func limitsOf(ctx context.Context, m model.Model) pieceLimits {
	info := model.InfoOf(ctx, m)
	return pieceLimits{
		bytes:  min(maxPiece, cmp.Or(info.Window, maxPiece)), // a byte for a token leaves room for all else
		vision: info.Vision == nil || *info.Vision,
	}
}

// lowered returns the limits to try again with after a failure, and whether lower ones could help.
func (l pieceLimits) lowered(err error) (pieceLimits, bool) {
	switch fault := model.FaultOf(err).Fault; {
	case fault == model.NoVision && l.vision:
		l.vision = false
	case fault == model.Overflow && l.bytes > minPiece:
		l.bytes /= 2
	default:
		return l, false
	}
	return l, true
}

// piece takes the first entries of a part. A try is counted before it is made, so
// that even one that ends in a kill is not paid for again and again.
func (s *sweep) piece(ctx context.Context, st Store, p part, tries int) error {
	m, err := s.Model(p.model)
	if err != nil {
		return err
	}
	setTries := func(n int) error {
		const query = "INSERT INTO parts VALUES (?1, 0, ?2, ?3) ON CONFLICT DO UPDATE SET tries = ?2, tried = ?3"
		return st.write(ctx, func(t *tx) { t.exec(query, p.session, n, t.now) })
	}
	if err := setTries(tries + 1); err != nil {
		return err
	}
	asking, cancel := awake.WithTimeout(ctx, modelTimeout)
	defer cancel()
	if s.Local(p.model) {
		s.mu.Lock()
		s.cancelLocal = cancel
		s.mu.Unlock()
	}
	limits := limitsOf(asking, m)
	req, through := s.request(ctx, st, p, limits)
	what := func() string {
		return fmt.Sprintf("session %s, records %d to %d, with %s", p.session, p.entries[0].seq, through, p.model)
	}
	if tries >= maxTries {
		s.audit(st.Name, "passed over %s, after %d tries", what(), tries)
		return st.write(ctx, func(t *tx) { t.advance(p.session, through) })
	}

	s.Requests++
	answer, spent, err := ask(asking, m, req)
	for {
		lower, mayHelp := limits.lowered(err)
		if !mayHelp {
			break
		}
		limits = lower
		req, through = s.request(ctx, st, p, limits)
		answer, spent, err = ask(asking, m, req)
	}
	s.Spent = s.Spent.Plus(spent)
	var outcome string
	if err == nil {
		outcome, err = s.keep(ctx, st, p.session, through, answer)
	}
	switch fault := model.FaultOf(err).Fault; {
	case err == nil:
		s.audit(st.Name, "consolidated %s: %s; %s", what(), outcome, DescribeUsage(spent))
		if err := st.embedMissing(asking); err != nil {
			s.Log.Info("memory: a note has no vector yet", "error", err)
		}
		return nil
	case errors.Is(asking.Err(), context.Canceled):
		s.audit(st.Name, "put off %s, to make way", what())
		return cmp.Or(setTries(tries), errLater)
	case fault == model.Unreachable, fault == model.WrongKey, fault == model.SpentQuota:
		err = errors.Join(err, setTries(tries)) // it cost nothing, and is no fault of the piece
	}
	s.audit(st.Name, "failed to consolidate %s: %.300s; %s", what(), err, DescribeUsage(spent))
	return err
}

// advance marks a session as consolidated up to a record.
func (t *tx) advance(session string, through int) {
	t.exec("INSERT OR REPLACE INTO parts VALUES (?, ?, 0, 0)", session, through)
}

// factsIn returns the items of an answer's list that can be notes, and counts those that cannot.
func (s *sweep) factsIn(answer string) (facts []string, refused int) {
	if _, after, ok := strings.Cut(answer, "</think>"); ok { // some servers leave a model's thoughts in its text
		answer = after
	}
	for line := range strings.Lines(answer) {
		bullet, item, _ := strings.Cut(strings.TrimSpace(line), " ")
		isFact := slices.Contains([]string{"-", "*", "•"}, bullet) && !strings.EqualFold(strings.Trim(item, ". "), "none")
		if !isFact || len(facts) == maxFacts {
			continue
		}
		fact, err := checkNote(s.Secrets, item)
		if err != nil {
			refused++
			continue
		}
		facts = append(facts, fact)
	}
	return facts, refused
}

// keep stores the facts of an answer, and the mark that they are up to, as one. It returns words for the audit log.
func (s *sweep) keep(ctx context.Context, st Store, session string, through int, answer string) (string, error) {
	facts, refused := s.factsIn(answer)
	var outcome string
	var added []int64
	err := st.write(ctx, func(t *tx) {
		for _, fact := range facts {
			id, isNew := t.add(fact, session)
			if isNew {
				added = append(added, id)
			}
		}
		t.advance(session, through)
		evicted := t.evict()
		outcome = fmt.Sprintf("added %s, renewed %d, refused %d%s", list(added), len(facts)-len(added), refused, evicted)
	})
	if err == nil {
		s.Notes += len(added)
	}
	return outcome, err
}

// request holds as many whole records' entries as fit, and at least one record's. Through is the last of them.
func (s *sweep) request(ctx context.Context, st Store, p part, limits pieceLimits) (req model.Request, through int) {
	var lines strings.Builder
	var images []model.Image
	for _, e := range p.entries {
		line := text.Head(s.Secrets.Mask(e.text), min(maxEntry, limits.bytes))
		shown := limits.vision && e.image.Image != ""
		full := lines.Len()+len(line) > limits.bytes || shown && len(images) >= maxImages
		if full && through != 0 && e.seq != through {
			break
		}
		through = e.seq
		lines.WriteString(line + "\n")
		if shown && len(images) < 2*maxImages {
			if data, err := s.Host.Archive().Blob(p.session, e.image.Image); err == nil {
				images = append(images, model.Image{MIME: e.image.MIME, Data: data})
			}
		}
	}
	known := ""
	found, _ := st.search(ctx, lines.String(), maxFacts, nil) // a fault in the file shows when the facts are stored
	for _, n := range found.Notes {
		if len(known)+len(n.Text) < limits.bytes/4 {
			known += "Already known: " + s.Secrets.Mask(n.Text) + "\n"
		}
	}
	prompt := known + "Transcript:\n" + lines.String() + "\nNow give the lasting facts, or NONE."
	message := model.Message{Role: model.User, Text: prompt, Images: images}
	return model.Request{System: instructions, Messages: []model.Message{message}}, through
}

// ask returns the whole lines of the model's answer.
func ask(ctx context.Context, m model.Model, req model.Request) (answer string, spent event.Usage, _ error) {
	var text strings.Builder
	for chunk, err := range m.Stream(ctx, req) {
		if err != nil {
			return "", spent, err
		}
		text.WriteString(chunk.Text)
		if chunk.Reply != nil {
			spent = chunk.Reply.Usage
			if !chunk.Reply.Cut {
				return text.String(), spent, nil
			}
		} else if text.Len() > maxReply {
			break
		}
	}
	answer = text.String() // which was cut, perhaps in the middle of a fact
	return answer[:strings.LastIndex(answer, "\n")+1], spent, ctx.Err()
}

// DescribeUsage puts a usage into words.
func DescribeUsage(u event.Usage) string {
	text := fmt.Sprintf("%d tokens in, %d out", u.Input, u.Output)
	if u.Cost > 0 {
		text += fmt.Sprintf(", $%.4f", u.Cost)
	}
	return text
}
