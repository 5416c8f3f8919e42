create or replace function kernel.score(turn kernel.turn, call bigint, tool text, source text, judged jsonb)
returns jsonb
language plpgsql
as $$
declare
  scoring kernel.scoring := (select s from kernel.scoring s where s.call_block_id = call);
  -- Part of a call must never be scored as the whole, so this leaves room for even the densest text.
  room integer := (
    select p.context_window / 2
    from kernel.resolve_model(null, null, 'scorer') r, kernel.traits(r.backend_id, r.model) p
  );
begin
  if scoring.turn_id is not null then
    return kernel.read_score(turn, scoring, source);
  elsif not exists (select from kernel.resolve_model(null, null, 'scorer'))
    or judged ->> 'verdict' = 'deny' or tool = 'ask' or kernel.is_routine(judged) then
    return '[]';
  elsif length(source) > room then
    return jsonb_build_array(jsonb_build_object(
      'hook', 'scorer', 'verdict', 'failed',
      'message', format('the call is over the %s characters that it can read', room)
    ));
  end if;
  perform kernel.request_score(turn, call, source, kernel.scoring_prompt(turn, tool, source, judged));
  return null;
end $$;

comment on function kernel.score is
  'The risk scorer''s finding on a call, in a list that is empty if it has no say. Null if the turn now waits for it.';
