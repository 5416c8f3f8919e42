create or replace function kj.answer(ask text, answer text)
returns kj.asks
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_pending_ask(ask);
  question kernel.ask := (select a from kernel.ask a where a.id = turn.ask_id);
  choices text[] := array(select jsonb_array_elements_text(question.options -> 'choices'));
  said text := regexp_replace(coalesce(answer, ''), '^\s+|\s+$', '', 'g');
begin
  perform kernel.require_reviewer(turn);
  if question.tool <> 'ask' then
    raise 'this ask is for approval, and is not a question'
      using errcode = 'KJ617', hint = format('use `kj ledger allow %s` or `kj ledger deny %1$s`', left(question.id::text, 8));
  elsif said = '' then
    raise 'the answer is empty'
      using errcode = 'KJ618', hint = 'give some words or a choice''s number; `kj ledger deny` declines to answer';
  -- Where the choices are themselves numbers, they are shown unnumbered and "2" means 2.
  elsif said ~ '^[0-9]{1,2}$' and question.options @> '{"is_numbered": true}' then
    said := coalesce(choices[said::integer], said);
  end if;
  perform kernel.record_decision(turn, question.id, 'allowed', kernel.actor(), said);
  return kernel.resume_turn(turn);
end $$;

comment on function kj.answer is
  'Answer a model''s question, which is a pending ask whose tool is `ask`, in words or by a choice''s number. The ask '
  'becomes allowed, with the answer as its `reason`, and the turn goes on.';
