create or replace function kernel.commit_phrase(t kernel.track, due bigint)
returns void
language plpgsql
as $$
declare
  p record := kernel.phrase(t, due);
  feel double precision := coalesce((p.stretch).swing, t.swing);
  cell kernel.cell;
begin
  for cell in
    with takes as (
      select k.player, k.first_bar, (k.cell).bars, (k.cell).author_id, 'take' as source, (k.cell).scripted, (k.cell).key,
        (k.cell).abc, (k.cell).notes, (k.cell).controls, case when (k.cell).swing is not null then feel end as swing
      from kernel.takes_for(t, due) k
    ), replies as (
      select c.name::text as player, p.first_bar, p.bars, turn.performer_id,
        case good.phrase when due then 'reply' else 'repeat' end, m.backend_kind = 'scripted', good.key, good.abc,
        good.notes, good.controls, feel
      from kernel.chair c, kernel.reply_for(t, c, due) good
      join kernel.turn turn on turn.id = good.turn_id
      join kernel.model_call m on m.id = turn.model_call_id
      where c.track_id = t.id and c.detached_at is null and c.name not in (select player from takes)
    )
    insert into kernel.cell (
      track_id, phrase, player, first_bar, bars, author_id, source, scripted, key, abc, notes, controls, swing, created_at
    )
    select t.id, due, x.player, x.first_bar, x.bars, x.author_id, x.source, x.scripted, x.key, x.abc,
      kernel.on_chair(x.notes, jsonb_strip_nulls(jsonb_build_object('channel', c.channel, 'program', c.program))),
      kernel.on_chair(x.controls, jsonb_strip_nulls(jsonb_build_object('channel', c.channel))),
      x.swing, t.seen_at
    from (select * from takes union all select * from replies) x
    -- A person has no chair.
    left join kernel.chair c on c.track_id = t.id and c.name = x.player and c.detached_at is null
    where c.id is null or kernel.plays_in(c, p.stretch)
    order by c.id, x.player
    on conflict do nothing
    returning *
  loop
    perform kernel.cue_cell(t, cell);
  end loop;
end $$;

comment on function kernel.commit_phrase is
  'Fix and cue what each player of a locked track plays in a phrase: its locked take, else its reply, else its fallback.';
