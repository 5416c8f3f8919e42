create or replace function kernel.commit_phrase(t kernel.track, due bigint)
returns void
language plpgsql
as $$
declare
  cell kernel.cell;
begin
  for cell in
    insert into kernel.cell (track_id, phrase, player, author_id, source, scripted, key, abc, notes, created_at)
    select t.id, due, c.name, turn.performer_id, case good.phrase when due then 'reply' else 'repeat' end,
      m.backend_kind = 'scripted', good.key, good.abc,
      (
        select coalesce(jsonb_agg(note || jsonb_build_object('channel', c.channel, 'program', c.program)), '[]')
        from jsonb_array_elements(good.notes) note
      ),
      t.seen_at
    from kernel.chair c, lateral (
      select * from kernel.booking b where b.chair_id = c.id and b.outcome = 'accepted' and b.phrase <= due
      order by b.phrase desc limit 1
    ) good
    join kernel.turn turn on turn.id = good.turn_id
    join kernel.model_call m on m.id = turn.model_call_id
    where c.track_id = t.id and c.detached_at is null and not c.muted
    order by c.id
    on conflict do nothing
    returning *
  loop
    perform kernel.cue_cell(t, cell);
  end loop;
end $$;

comment on function kernel.commit_phrase is
  'Fix and cue what each player of a locked track plays in a phrase: its reply, else its last good one, else nothing.';
