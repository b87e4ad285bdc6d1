// Package shop is the game that docs/shop.md builds: heroes who buy from a shop, and keep what they own between matches.
package shop

import (
	"errors"
	"fmt"
	"time"

	"github.com/mlange-42/arche/ecs"

	"github.com/aethernet-go/aether"
	"github.com/aethernet-go/aether/record"
)

// Inventory is what a hero carries.
type Inventory struct {
	Gold  int
	Items map[string]int
}

// Stock is what the shop has, by name.
type Stock struct{ Wares map[string]Ware }

// Ware is one line of the stock.
type Ware struct{ Price, Left int }

// Buy asks for some of a ware.
type Buy struct {
	Item  string `net:"maxlen=32"`
	Count int    `net:"min=1,max=99"`
}

// Receipt answers a Buy.
type Receipt struct{ Paid int }

// The reasons for which the shop refuses.
var (
	ErrSoldOut = errors.New("the shop has too few of those")
	ErrTooDear = errors.New("you have too little gold")
)

// Shop is one side of the game.
type Shop struct {
	Inventory *aether.Component[Inventory]
	Stock     *aether.Resource[Stock]
	// Hero is the local player's.
	Hero ecs.Entity

	net    *aether.Plugin
	buy    *aether.Requests[Buy, Receipt]
	heroes map[*aether.Client]ecs.Entity
	say    func(line string)
}

// New sets the game up on any role. A server keeps its heroes in saves, and a player is told things through say.
func New(net *aether.Plugin, saves map[aether.ClientID][]byte, say func(line string)) *Shop {
	s := &Shop{net: net, heroes: map[*aether.Client]ecs.Entity{}, say: say}
	s.Inventory = aether.Replicate[Inventory](net, aether.OwnerOnly(), aether.NoPredict())
	s.Stock = aether.ReplicateResource[Stock](net)
	s.buy = aether.Request[Buy, Receipt](net)
	if net.IsServer() {
		s.Stock.Set(Stock{Wares: map[string]Ware{"potion": {Price: 10, Left: 50}, "sword": {Price: 80, Left: 1}}})
		s.buy.OnServer(func(from *aether.Client, order Buy, reply func(Receipt, error)) {
			reply(s.sell(s.heroes[from], order))
		})
		s.keepHeroes(saves)
	}
	s.showChanges()
	return s
}

func (s *Shop) sell(hero ecs.Entity, order Buy) (Receipt, error) {
	inventory, wares := s.Inventory.Get(hero), s.Stock.Get().Wares
	ware := wares[order.Item]
	price := ware.Price * order.Count
	switch {
	case order.Count > ware.Left:
		return Receipt{}, ErrSoldOut
	case inventory == nil || price > inventory.Gold:
		return Receipt{}, ErrTooDear
	}
	if inventory.Items == nil {
		inventory.Items = map[string]int{}
	}
	inventory.Gold -= price
	inventory.Items[order.Item] += order.Count
	wares[order.Item] = Ware{Price: ware.Price, Left: ware.Left - order.Count}
	return Receipt{Paid: price}, nil
}

// Buy is what the player's button calls.
func (s *Shop) Buy(item string, count int) error {
	return s.buy.Send(Buy{Item: item, Count: count}, 10*time.Second, func(receipt Receipt, err error) {
		switch inventory := s.Inventory.Get(s.Hero); {
		case errors.Is(err, aether.ErrRefused):
			s.say("No sale: " + err.Error())
		case err != nil:
			s.say("No word from the shop. Look in your bag before you try again.")
		case inventory != nil:
			s.say(fmt.Sprintf("Paid %d, and %d is left", receipt.Paid, inventory.Gold))
		}
	})
}

func (s *Shop) showChanges() {
	s.net.OnOwnership(func(e ecs.Entity, owned bool) {
		if owned {
			s.Hero = e
		}
	})
	s.Inventory.OnChange(func(e ecs.Entity, was, now Inventory) {
		for item, count := range now.Items {
			if e == s.Hero && count > was.Items[item] {
				s.say(fmt.Sprintf("+%d %s", count-was.Items[item], item))
			}
		}
	})
	s.Stock.OnChange(func(was, now Stock) {
		for item, ware := range now.Wares {
			if ware.Left == 0 && was.Wares[item].Left > 0 {
				s.say("Sold out: " + item)
			}
		}
	})
}

func (s *Shop) keepHeroes(saves map[aether.ClientID][]byte) {
	s.net.OnJoin(func(player *aether.Client) {
		data, returning := saves[player.ID()]
		if !returning {
			s.heroes[player] = player.Spawn()
			aether.Set(s.net, s.heroes[player], Inventory{Gold: 100})
			return
		}
		hero, err := record.LoadEntity(s.net, data, player.ID())
		if err != nil {
			// A fresh hero would be saved over the old one.
			s.net.Logger().Error("a hero cannot be loaded", "player", player.ID(), "error", err)
			player.Kick("your hero cannot be loaded")
			return
		}
		s.heroes[player] = hero
	})
	s.net.OnLeave(func(player *aether.Client, _ aether.Reason) {
		hero, playing := s.heroes[player]
		if !playing {
			return
		}
		delete(s.heroes, player)
		data, err := record.SaveEntity(s.net, hero)
		if err != nil {
			s.net.Logger().Error("a hero cannot be saved", "player", player.ID(), "error", err)
			return
		}
		saves[player.ID()] = data
	})
}
