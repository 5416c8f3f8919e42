create or replace function kernel.end_comparison(comparison kernel.comparison, if_unfinished text)
returns void
language plpgsql
as $$
declare
  judge bigint := (select t.context_id from kernel.turn t where t.id = comparison.turn_id);
  turn kernel.turn;
  said text[];
begin
  perform kernel.lock_contexts(array[judge]);
  select * into turn from kernel.turn t where t.id = comparison.turn_id;
  if turn.state = 'completed' then
    -- The last verdict counts, since an earlier one may be quoted from an attempt.
    said := regexp_match(kj.reply(turn.id), '^(.*)\m[Ww](?:inner|INNER)[*_]*:[ *_]*(?:[Aa]ttempt )?([AB])\M(.*)$');
  end if;
  update kernel.comparison k
  set winner_id = case said[2] when 'A' then k.first_id when 'B' then k.second_id end,
    reason = case
      when said is not null then
        left(coalesce(nullif(btrim(said[1], e' \n*_#'), ''), nullif(btrim(said[3], e' \n*_.,-'), ''), 'It gave no reason.'), 1000)
      when turn.state = 'completed' then 'its reply named no winner'
      when turn.state = 'failed' then turn.error
      when turn.state = 'cancelled' then 'it was interrupted'
      else if_unfinished
    end
  where k.turn_id = turn.id;
  perform kernel.archive(c.id) from kernel.context c where c.id = judge and c.state <> 'archived';
end $$;

comment on function kernel.end_comparison is 'Record a judge''s verdict, or why there is none, and archive its context.';
