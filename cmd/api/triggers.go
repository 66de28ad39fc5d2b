package api

import (
	"context"
	"maps"
	"slices"

	"taskboard/store/config"
	"taskboard/store/task"
)

// TriggerPath is where the web board takes a trigger's deliveries, before its name.
const TriggerPath = "/triggers/"

// NewTrigger names a trigger, and the task that it copies.
type NewTrigger struct {
	Name
	From string `json:"from"`
}

// Trigger is one of this clone's triggers.
type Trigger struct {
	Name string  `json:"name"`
	From task.ID `json:"from"`
	// URL is relative to wherever the web board is served.
	URL string `json:"url"`
	// Secret is given only to whoever has just added the trigger.
	Secret string `json:"secret,omitzero"`
}

// Triggers lists this clone's triggers by name.
type Triggers struct {
	Triggers []Trigger `json:"triggers"`
	Total    int       `json:"total"`
}

// Triggers reads them.
func (b *Board) Triggers(context.Context, struct{}) (Triggers, error) {
	local, err := b.clone.Local()
	all := []Trigger{}
	for _, name := range slices.Sorted(maps.Keys(local.Triggers)) {
		all = append(all, Trigger{Name: name, From: local.Triggers[name].From, URL: TriggerPath + name})
	}
	return Triggers{all, len(all)}, err
}

// mayChangeTriggers refuses every agent: what it started through one would pass the limits on delegation.
func (b *Board) mayChangeTriggers(ctx context.Context) error {
	return b.mustBePerson(ctx, "add or remove a trigger")
}

// AddTrigger registers a trigger with a new secret, or replaces one.
func (b *Board) AddTrigger(ctx context.Context, n NewTrigger) (Trigger, error) {
	if err := b.mayChangeTriggers(ctx); err != nil {
		return Trigger{}, err
	}
	name := n.bare()
	if err := config.ValidName(name); err != nil {
		return Trigger{}, err
	}
	source, err := query(ctx, b, func(v View) (task.Task, error) { return v.Get(n.From) })
	if err != nil {
		return Trigger{}, err
	}
	if err := source.Copyable(); err != nil {
		return Trigger{}, err
	}
	trigger, secret, err := config.NewTrigger(source.ID)
	if err != nil {
		return Trigger{}, err
	}
	if _, err := b.clone.Configure(func(l *config.Local) error { l.Triggers[name] = trigger; return nil }); err != nil {
		trigger.Secrets.Discard()
		return Trigger{}, err
	}
	return Trigger{name, source.ID, TriggerPath + name, secret}, nil
}

// RemoveTrigger removes a trigger and its secret. The tasks that it made stay.
func (b *Board) RemoveTrigger(ctx context.Context, n Name) (Altered, error) {
	if err := b.mayChangeTriggers(ctx); err != nil {
		return Altered{}, err
	}
	return unregister(b, "trigger", n.bare(), func(l *config.Local) map[string]config.Trigger { return l.Triggers })
}

// TriggerWithSecret reads a trigger, to check a delivery against. An unknown one has no secret.
func (b *Board) TriggerWithSecret(name string) (Trigger, error) {
	local, err := b.clone.Local()
	if err != nil {
		return Trigger{}, err
	}
	t := local.Triggers[name]
	return Trigger{name, t.From, TriggerPath + name, t.Secret()}, t.Secrets.Unread
}

func (t Trigger) key(delivery string) string {
	if delivery == "" {
		return ""
	}
	return t.Name + ":" + delivery
}

// Delivered gives the task that a delivery with this id has made, or "".
func (b *Board) Delivered(ctx context.Context, t Trigger, delivery string) (task.ID, error) {
	if delivery == "" {
		return "", nil
	}
	made, err := query(ctx, b, func(v View) (task.Task, error) { return v.Find(task.KeyedID(t.key(delivery))) })
	return made.ID, err
}

// Deliver makes the trigger's copy. The sender is no person, whoever serves the board.
func (b *Board) Deliver(ctx context.Context, t Trigger, delivery string, body []byte) (Changed, error) {
	sender := b.As(Caller{Name: "trigger " + t.Name, Agent: true, Trigger: true}, b.wording)
	return sender.Create(ctx, Edit{From: string(t.From), Key: t.key(delivery), Set: map[task.Key]string{"input": string(body)}})
}
