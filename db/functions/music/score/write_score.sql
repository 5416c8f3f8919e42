create or replace function kernel.write_score(t kernel.track)
returns void
language plpgsql
as $$
declare
  cell kernel.cell;
begin
  -- The music never waits for a context. Whatever is passed over here is written the next time.
  perform from kernel.head h join kernel.context c on c.id = h.context_id
  where c.id = t.score_id and c.state <> 'archived'
    and exists (select from kernel.cell k where k.track_id = t.id and k.id > t.scored_cell)
  for no key update of h skip locked;
  if not found then
    return;
  end if;
  for cell in select * from kernel.cell k where k.track_id = t.id and k.id > t.scored_cell order by k.id loop
    perform kernel.add_block(
      t.score_id, cell.author_id, 'user', 'text',
      format(
        e'X:%s\nT:%s, bars %s-%s%s\nM:%s\nL:1/8\nK:%s\n%s%s', cell.id, cell.player, cell.first_bar + 1,
        cell.first_bar + cell.bars, case when cell.scripted then ' (scripted)' end, t.meter, cell.key,
        case when cell.notes @> '[{"channel": 9}]' and not cell.notes @? '$[*] ? (!exists(@.channel) || @.channel != 9)'
          and cell.abc !~ 'perc' then e'%%MIDI channel 10\n' end, cell.abc
      ),
      content_type => 'text/vnd.abc',
      detail => jsonb_build_object('cell', cell.id, 'player', cell.player, 'phrase', cell.phrase, 'source', cell.source)
    );
  end loop;
  update kernel.track set scored_cell = cell.id where id = t.id;
end $$;

comment on function kernel.write_score is
  'Add a locked track''s new cells to its score context, each as a tune in ABC, which says so if it is drums.';
