create or replace function kj_worker.shrink_call(target bigint, token bigint, error text, excess jsonb)
returns boolean
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  call kernel.model_call := (select c from kernel.model_call c where c.id = turn.model_call_id);
  sent kernel.conversation := (select v from kernel.conversation v where v.id = call.conversation_id);
  weight kernel.weight := sent.weight;
  named bigint := excess ->> 'limit';
  counted integer := nullif((excess ->> 'counted')::integer, 0);
  needed bigint := call.max_tokens + coalesce(counted, call.estimated_tokens);
  fact kernel.model_fact;
  lesson text;
begin
  perform kernel.close_call(turn, 'failed', error, 'too_large');
  -- If the request seems to have kept a window that is named, the fault is in this context's estimate.
  if excess ->> 'of' = 'tokens' and counted is null and named between needed and needed * 4 then
    counted := greatest(call.estimated_tokens * 4 / 3, named - call.max_tokens + 1);
    needed := call.max_tokens + counted;
  end if;
  update kernel.model_call c set refused_tokens = counted where c.id = call.id;

  -- A limit that the request seems to have kept is no use, so every refusal leaves the next request smaller.
  case excess ->> 'of'
    when 'tokens' then
      fact.context_window := case
        when named between 1000 and needed - 1 then named else greatest(needed * 3 / 4, 1000)
      end;
      lesson := format('a window of %s tokens', fact.context_window);
    when 'reply' then
      fact.max_tokens := case
        when named between 1 and call.max_tokens - 1 then named else greatest(call.max_tokens / 2, 1)
      end;
      lesson := format('replies of %s tokens', fact.max_tokens);
    when 'bytes' then
      fact.most_bytes := 2 * (
        weight.text_bytes + case when call.options @> '{"images": false}' then 0 else weight.image_bytes end
      ) / 3;
      lesson := pg_size_pretty(fact.most_bytes);
    when 'images' then
      fact.most_images := case when named < weight.images then named else weight.images / 2 end;
      lesson := case fact.most_images when 0 then 'text alone' else format('%s images', fact.most_images) end;
  end case;
  perform kernel.learn_limit(call, fact);

  if (
    select count(*) filter (where recent.stop_reason = 'too_large') = 30
    from (select * from kernel.model_call c where c.turn_id = turn.id order by c.id desc limit 30) recent
  ) then
    perform kernel.refuse_request(turn, (select m from kernel.casting m where m.context_id = target), needed);
    return false;
  end if;
  perform kernel.tell_people(turn, format('%s. Trying again within %s.', rtrim(error, '.'), lesson));
  return true;
end $$;

comment on function kj_worker.shrink_call is
  'Record that a provider refused a call for its size, and learn the limit, so that the next call is smaller. True if '
  'the turn goes on.';
