create or replace function kernel.read_score(turn kernel.turn, scoring kernel.scoring, source text)
returns jsonb
language plpgsql
as $$
declare
  scored kernel.turn := (select t from kernel.turn t where t.id = scoring.turn_id);
  reply text := coalesce(kj.reply(scored.id), '');
  said text[];
  problem text;
begin
  update kernel.job j set awaits_id = null, awaits_until = null where j.turn_id = turn.id;
  perform kernel.dismiss_scorer(scored.context_id);

  -- The gravest verdict counts, so one that is only quoted from the call can never soften the real one.
  select m into said from regexp_matches(reply, 'verdict\W{0,5}(pass|warn|ask)\M[^\w\n`"''/~]*([^\n]*)', 'gi') m
  order by array_position('{ask,warn,pass}', lower(m[1])) limit 1;
  problem := case
    when scored.state = 'failed' then scored.error
    when scored.state <> 'completed' then 'it gave no answer in time'
    when scoring.source_digest <> sha256(convert_to(source, 'utf8')) then 'the call changed while it was being scored'
    when said is null then format('its reply held no verdict: %s', to_json(left(reply, 200)))
  end;
  return jsonb_build_array(jsonb_build_object(
    'hook', 'scorer',
    'verdict', case when problem is not null then 'failed'
      else '{"pass": "passed", "warn": "warned", "ask": "asked"}'::jsonb ->> lower(said[1]) end,
    'message', coalesce(problem, nullif(left(said[2], 500), ''))
  ));
end $$;

comment on function kernel.read_score is 'Turn the scorer''s reply into a finding. Anything but a verdict is a failure.';
