create or replace function kj.rule_offers(ask text, prefix text[] default null)
returns table (remember text, family boolean, allows text, caveat text)
language sql stable security definer set search_path = ''
as $$
  select o.remember, o.family, o.allows, o.caveat
  from kj.ask(ask) a,
    jsonb_to_recordset(kernel.offer_rules(a.id, prefix)) o (remember text, family boolean, allows text, caveat text)
  where a.state = 'pending' and a.can_remember
$$;

comment on function kj.rule_offers is
  'Say what remembering a pending ask would allow, for each `remember` and `family` that `kj.allow` would take from '
  'its reviewer, or for a `prefix`. `caveat` is set if the rule would not cover this very call. It saves nothing.';
